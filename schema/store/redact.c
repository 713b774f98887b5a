#include "schema/store/redact.h"

#include "common/buffer.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define NAME_LIMIT 64
#define KNOWN_TOKEN_LENGTH 16
#define RANDOM_TOKEN_LENGTH 32

static const char word_characters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";

/* How the name of a flag, variable or header ends when its value is a secret. */
static const char *const secret_endings[] = {
    "token", "secret",     "password",    "passwd", "passphrase", "pass",
    "key",   "credential", "credentials", "auth",   "cookie",     "authorization",
};

/* How well-known services start their tokens. */
static const char *const token_prefixes[] = {
    "sk-",   "sk_",   "rk_",   "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-",
    "xoxb-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "eyJ",  "hf_",  "npm_",        "pypi-",
};

static bool names_secret(const char *word, size_t length)
{
    for (size_t i = 0; length <= NAME_LIMIT && i < COUNT_OF(secret_endings); i++) {
        size_t size = strlen(secret_endings[i]);

        if (length < size || strncasecmp(word + length - size, secret_endings[i], size) != 0)
            continue;
        /* Short endings also end plain words, such as "monkey" and "bypass". */
        const char *ending = word + length - size;

        if (size > 4 || length == size || !isalpha((unsigned char)ending[-1]) ||
            (isupper((unsigned char)*ending) && islower((unsigned char)ending[-1])) ||
            (length >= 6 && strncasecmp(word + length - 6, "apikey", 6) == 0))
            return true;
    }
    return false;
}

static bool looks_like_token(const char *word, size_t length)
{
    size_t digits = 0;
    size_t capitals = 0;
    size_t small = 0;

    if (length < KNOWN_TOKEN_LENGTH)
        return false;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)word[i]) != 0;
        capitals += isupper((unsigned char)word[i]) != 0;
        small += islower((unsigned char)word[i]) != 0;
    }
    for (size_t i = 0; i < COUNT_OF(token_prefixes); i++)
        if (text_starts_with(word, token_prefixes[i]) &&
            (digits + capitals > 0 || length >= RANDOM_TOKEN_LENGTH))
            return true;
    /* Hex stays: it is more often a commit or a session than a secret. */
    return length >= RANDOM_TOKEN_LENGTH && digits > 0 && capitals >= length / 5 &&
           small >= length / 5;
}

/* Copies `lead` bytes, then replaces a value that is quoted or ends at one of `ends`. */
static const char *hide_value(struct buffer *kept, const char *text, size_t lead, const char *ends)
{
    const char quote[] = {text[lead], '\0'};

    if (*quote == '"' || *quote == '\'') {
        ends = quote;
        lead++;
    }
    size_t length = strcspn(text + lead, ends);

    buffer_add(kept, text, lead);
    if (length > 0)
        buffer_add_text(kept, REDACTED);
    return text + lead + length;
}

/* `text` is at "://". Hides the password of user:password@host. */
static const char *copy_authority(struct buffer *kept, const char *text)
{
    const char *start = text + strlen("://");
    size_t length = strcspn(start, "/ \t\n\"'");
    const char *colon = memchr(start, ':', length);

    while (length > 0 && start[length - 1] != '@')
        length--;
    if (colon == NULL || colon >= start + length) {
        buffer_add_text(kept, "://");
        return start;
    }
    buffer_add(kept, text, (size_t)(colon + 1 - text));
    buffer_add_text(kept, REDACTED "@");
    return start + length;
}

/* Copies the word at `text`, and the value that it names. Returns where to go on. */
static const char *copy_word(struct buffer *kept, const char *text, size_t length)
{
    static const char word_ends[] = " \t\n\"'&;|";
    const char *after = text + length;
    size_t quoted = *after == '"' || *after == '\'';
    bool secret = names_secret(text, length);

    if (looks_like_token(text, length)) {
        buffer_add_text(kept, REDACTED);
        return text + strcspn(text, " \t\n\"'&;|@:,");
    }
    if (secret && *after == '=')
        return hide_value(kept, text, length + 1, word_ends);
    if (secret && after[quoted] == ':' && after[quoted + 1] != '/')
        return hide_value(kept, text, length + quoted + 1 + strspn(after + quoted + 1, " "),
                          "\n\"',}");
    if (*after == ' ' && after[1] != '-' &&
        ((secret && *text == '-') || (length == 6 && strncasecmp(text, "bearer", 6) == 0)))
        return hide_value(kept, text, length + strspn(after, " "), word_ends);
    buffer_add(kept, text, length);
    return after;
}

/* An argument may be a whole script, so each of its words is looked at. */
static void copy_argument(struct buffer *kept, const char *text)
{
    while (*text) {
        size_t length = strspn(text, word_characters);

        if (length > 0)
            text = copy_word(kept, text, length);
        else if (text_starts_with(text, "://"))
            text = copy_authority(kept, text);
        else
            buffer_add(kept, text++, 1);
    }
}

static void redact_argument(struct buffer *kept, const char *previous, const char *text)
{
    size_t name = strspn(text, word_characters);

    if (*previous == '-' && *text != '-' && strchr(previous, '=') == NULL &&
        names_secret(previous, strlen(previous)))
        buffer_add_text(kept, REDACTED);
    else if ((strcmp(previous, "-u") == 0 || strcmp(previous, "--user") == 0) &&
             strchr(text, ':') != NULL && !isdigit((unsigned char)*text))
        hide_value(kept, text, strcspn(text, ":") + 1, "");
    /* NAME=value has no shell around it to end the value, unless it is a script after -c. */
    else if (text[name] == '=' && names_secret(text, name) &&
             !(*previous == '-' && text_ends_with(previous, "c")))
        buffer_printf(kept, "%.*s=" REDACTED, (int)name, text);
    else
        copy_argument(kept, text);
}

bool redact_command(const struct strings *command, struct strings *kept)
{
    size_t total = 0;
    bool whole = true;

    for (size_t i = 0; i < command->count; i++) {
        AUTO(buffer_free) struct buffer argument = {0};

        if (total >= REDACT_COMMAND_LIMIT) {
            strings_adopt(kept, xasprintf("[cut: %zu more arguments]", command->count - i));
            return false;
        }
        redact_argument(&argument, i > 0 ? command->items[i - 1] : "", command->items[i]);
        if (argument.length > REDACT_ARGUMENT_LIMIT) {
            strings_adopt(kept, xasprintf("%.*s[cut: %zu more bytes]", REDACT_ARGUMENT_LIMIT,
                                          argument.data, argument.length - REDACT_ARGUMENT_LIMIT));
            whole = false;
        } else {
            strings_add(kept, buffer_text(&argument));
        }
        total += strlen(kept->items[kept->count - 1]) + 1;
    }
    return whole;
}
