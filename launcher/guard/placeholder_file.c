#include "launcher/guard/placeholder_file.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/*
 * Each is recognizable from the instant that it exists, so a kill leaves nothing behind: a
 * directory by its sticky bit, a file by this mode until it is complete, and then by its time.
 */
#define UNFINISHED_MODE (S_ISVTX | S_IRUSR)
#define MARK_SECONDS INT64_C(946771198)

static const char draft[] = "commondir.wicket";

/* What leaves a program that reads the file behaving as it would without it. */
static const char *neutral_content(const char *name)
{
    /* Without the slash, libgit2 does not take it for a relative path, and finds no repository. */
    if (strcmp(name, "commondir") == 0)
        return "./\n";
    if (strcmp(name, ".mcp.json") == 0)
        return "{\"mcpServers\":{}}\n";
    if (text_ends_with(name, ".json") || text_ends_with(name, ".jsonc") ||
        text_ends_with(name, ".yml") || text_ends_with(name, ".yaml"))
        return "{}\n";
    return "";
}

static bool create_file(int directory, const char *name, const char *content)
{
    const struct timespec times[2] = {{.tv_sec = MARK_SECONDS}, {.tv_sec = MARK_SECONDS}};
    AUTO_CLOSE int fd =
        openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, UNFINISHED_MODE);

    return fd >= 0 && write_all(fd, content, strlen(content)) && futimens(fd, times) == 0 &&
           fchmod(fd, 0644) == 0;
}

/* Git dies of an unfinished commondir, so that one gets its name only when it is whole. */
static bool create_commondir(int directory, const char *name)
{
    (void)unlinkat(directory, draft, 0);
    const bool linked = create_file(directory, draft, neutral_content(name)) &&
                        linkat(directory, draft, directory, name, 0) == 0;
    (void)unlinkat(directory, draft, 0);
    return linked;
}

bool placeholder_file_create(int directory, const char *name, bool is_directory)
{
    if (is_directory)
        return mkdirat(directory, name, 0777 | S_ISVTX) == 0;
    return (strcmp(name, "commondir") == 0 && create_commondir(directory, name)) ||
           create_file(directory, name, neutral_content(name));
}

static bool is_untouched_file(int directory, const char *name, const struct stat *status)
{
    const char *neutral = neutral_content(name);
    const off_t length = (off_t)strlen(neutral);
    AUTO(buffer_free) struct buffer content = {0};

    if (!S_ISREG(status->st_mode))
        return false;
    if ((status->st_mode & 07777) == UNFINISHED_MODE)
        return status->st_size <= length;
    if (stat_modified(status) != MARK_SECONDS * 1000000000 || status->st_size != length)
        return false;
    return length == 0 || (read_file_nofollow(directory, name, (size_t)length, &content) &&
                           strcmp(buffer_text(&content), neutral) == 0);
}

static bool is_marked_directory(const struct stat *status)
{
    return S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX) != 0;
}

/* Returns the directory that holds `path`, or -1. */
static int examine(const char *path, struct stat *status)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, parent);

    if (directory < 0 || fstatat(directory, path_name(path), status, AT_SYMLINK_NOFOLLOW) != 0)
        return -1;
    return take_fd(&directory);
}

bool placeholder_file_is_untouched(const char *path)
{
    struct stat status;
    AUTO_CLOSE int directory = examine(path, &status);
    AUTO(strings_free) struct strings names = {0};

    if (directory < 0)
        return false;
    if (!is_marked_directory(&status))
        return is_untouched_file(directory, path_name(path), &status);
    AUTO_CLOSE int inner = open_directory_nofollow(directory, path_name(path));
    return inner >= 0 && list_directory(inner, 1, &names) && names.count == 0;
}

void placeholder_file_remove(const char *path, bool made)
{
    const char *name = path_name(path);
    struct stat status;
    AUTO_CLOSE int directory = examine(path, &status);

    if (directory < 0)
        return;
    if (strcmp(name, "commondir") == 0)
        (void)unlinkat(directory, draft, 0);
    if (is_untouched_file(directory, name, &status)) {
        (void)unlinkat(directory, name, 0);
    } else if (is_marked_directory(&status) && unlinkat(directory, name, AT_REMOVEDIR) != 0 &&
               made) {
        AUTO_CLOSE int kept = open_nofollow(directory, name, O_RDONLY | O_DIRECTORY);
        if (kept >= 0)
            (void)fchmod(kept, status.st_mode & 07777 & ~(mode_t)S_ISVTX);
    }
}
