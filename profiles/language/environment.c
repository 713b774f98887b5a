#include "profiles/language/environment.h"

#include "common/memory.h"
#include "common/platform.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t name_length(const char *rule)
{
    size_t length = 0;
    while (isalnum((unsigned char)rule[length]) || rule[length] == '_')
        length++;
    return isdigit((unsigned char)*rule) ? 0 : length;
}

static bool is_set_by_wicket(const char *name)
{
    return strcmp(name, "HOME") == 0 || strcmp(name, "TMPDIR") == 0 ||
           text_starts_with(name, "WICKET_");
}

bool environment_rule_check(const char *rule, struct error *err)
{
    size_t length = name_length(rule);
    const char *rest = rule + length;
    if (length == 0 || (*rest && *rest != '=' && strcmp(rest, "*") != 0)) {
        /* What follows "=" may be a secret. */
        error_set(err, "`%.*s` is not the name of a variable", (int)strcspn(rule, "="), rule);
        return ADVISE(err, "write NAME, NAME=value, or a prefix such as LC_*");
    }
    AUTO_FREE char *name = xstrndup(rule, length);
    if (*rest != '*' && is_set_by_wicket(name))
        return FAIL(err, "%s is set by wicket for each run, and cannot be passed or changed", name);
    return true;
}

static void pass_prefix(const char *prefix, struct strings *environment)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        const char *equals = text_starts_with(*entry, prefix) ? strchr(*entry, '=') : NULL;
        if (equals == NULL)
            continue;
        AUTO_FREE char *name = xstrndup(*entry, (size_t)(equals - *entry));
        if (!is_set_by_wicket(name))
            environment_set(environment, name, equals + 1);
    }
}

void environment_rule_apply(const char *rule, struct strings *environment)
{
    size_t length = name_length(rule);
    AUTO_FREE char *name = xstrndup(rule, length);
    if (rule[length] == '*') {
        pass_prefix(name, environment);
        return;
    }
    const char *value = rule[length] == '=' ? rule + length + 1 : getenv(name);
    if (value != NULL)
        environment_set(environment, name, value);
}
