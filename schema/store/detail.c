#include "schema/store/detail.h"

#include "common/memory.h"
#include "common/text.h"

#include <pwd.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void detail_put_path(json_t *detail, const char *key, const char *path)
{
    json_put(detail, key, json_from_text(path));
    if (path == NULL || text_is_utf8(path))
        return;
    size_t size = 2 * strlen(path) + 1;
    AUTO_FREE char *hex = xcalloc(size, 1);
    AUTO_FREE char *hex_key = xasprintf("%s_hex", key);

    sodium_bin2hex(hex, size, (const unsigned char *)path, strlen(path));
    json_put(detail, hex_key, json_from_text(hex));
}

char *detail_path(const json_t *detail, const char *key)
{
    AUTO_FREE char *hex_key = xasprintf("%s_hex", key);
    const char *hex = json_text_at(detail, hex_key);

    if (hex == NULL)
        return xstrdup_or_null(json_text_at(detail, key));
    size_t length = strlen(hex) / 2;
    AUTO_FREE char *path = xcalloc(length + 1, 1);

    if (sodium_hex2bin((unsigned char *)path, length, hex, strlen(hex), NULL, NULL, NULL) != 0)
        return NULL;
    return take_pointer((void *)&path);
}

static const char *terminal_name(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const char *name = ttyname(fd);

        if (name != NULL)
            return name;
    }
    return NULL;
}

void detail_put_person(json_t *detail)
{
    const struct passwd *account = getpwuid(getuid());
    AUTO_FREE char *number = xasprintf("uid %lu", (unsigned long)getuid());
    const char *sudo_user = getenv("SUDO_USER");

    json_put(detail, "user", json_from_text(account != NULL ? account->pw_name : number));
    json_put(detail, "uid", json_integer(getuid()));
    if (sudo_user != NULL)
        json_put(detail, "sudo_user", json_from_text(sudo_user));
    json_put(detail, "terminal", json_from_text(terminal_name()));
}
