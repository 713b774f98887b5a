#include "common/program.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Linux's BINPRM_BUF_SIZE. */
enum { SHEBANG_LIMIT = 256 };

void search_path_split(const char *list, struct strings *directories)
{
    while (list != NULL) {
        const size_t length = strcspn(list, ":");
        strings_adopt(directories, length > 0 ? xstrndup(list, length) : xstrdup("."));
        list = list[length] == ':' ? list + length + 1 : NULL;
    }
}

void program_candidates(const char *name, const char *list, const char *start,
                        struct strings *found)
{
    AUTO(strings_free) struct strings directories = {0};

    if (strchr(name, '/') != NULL)
        strings_add(&directories, "");
    else
        search_path_split(list, &directories);
    for (size_t i = 0; i < directories.count; i++) {
        AUTO_FREE char *spelled = path_join(directories.items[i], name);
        AUTO_FREE char *path = path_join(spelled[0] == '/' ? "" : start, spelled);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            strings_add_once(found, path);
    }
}

void shebang_read(const char *path, struct strings *words)
{
    char line[SHEBANG_LIMIT + 1] = {0};
    struct stat status;
    char *rest = NULL;

    /* Opening a device can have effects. */
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || pread(fd, line, SHEBANG_LIMIT, 0) < 0 || !text_starts_with(line, "#!"))
        return;
    line[strcspn(line, "\n")] = '\0';
    for (const char *word = strtok_r(line + 2, " \t", &rest); word != NULL;
         word = strtok_r(NULL, " \t", &rest))
        strings_add(words, word);
}

const char *shebang_env_operand(const struct strings *words)
{
    for (size_t i = 1; i < words->count && text_ends_with(words->items[0], "/env"); i++) {
        if (words->items[i][0] != '-' && strchr(words->items[i], '=') == NULL)
            return words->items[i];
    }
    return NULL;
}
