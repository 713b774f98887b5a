#include "launcher/guard/exclude.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/guard/placeholder_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SIZE_LIMIT ((size_t)16 << 20)
/* The first newline is the block's own, in case the user's last line has none. */
#define OPENING "\n# placeholders of wicket run %s, removed when it ends\n"
#define CLOSING "# end of wicket run %s\n"

void exclude_add_pattern(struct buffer *patterns, const char *relative)
{
    buffer_add_text(patterns, "/");
    for (const char *letter = relative; *letter != '\0'; letter++) {
        if (strchr("\\*?[ ", *letter) != NULL)
            buffer_add_text(patterns, "\\");
        /* A pattern cannot hold the end of a line. */
        buffer_add(patterns, *letter == '\n' || *letter == '\r' ? "?" : letter, 1);
    }
    buffer_add_text(patterns, "\n");
}

/* A run can write the file, so it may be a link, a FIFO or another name for something else. */
static int open_exclude(const char *path, int flags)
{
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, path, flags | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    if (S_ISREG(status.st_mode) && status.st_nlink == 1)
        return take_fd(&fd);
    errno = EINVAL;
    return -1;
}

static int create_exclude(const char *path)
{
    AUTO_FREE char *info = path_parent(path);
    AUTO_FREE char *repository = path_parent(info);
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, repository);

    if (directory < 0 ||
        (!placeholder_file_create(directory, path_name(info), true) && errno != EEXIST))
        return -1;
    return open_exclude(path, O_WRONLY | O_APPEND | O_CREAT);
}

bool exclude_append(const char *path, const char *run, const struct buffer *patterns)
{
    AUTO_FREE char *block = xasprintf(OPENING "%s" CLOSING, run, buffer_text(patterns), run);
    AUTO_CLOSE int fd = open_exclude(path, O_WRONLY | O_APPEND);

    if (fd < 0 && errno == ENOENT)
        fd = create_exclude(path);
    return fd >= 0 && write_all(fd, block, strlen(block));
}

/* Returns the offset of the first byte that changed, or the length if none did. */
static size_t cut_blocks(struct buffer *content, const char *run)
{
    AUTO_FREE char *opening = xasprintf(OPENING, run);
    AUTO_FREE char *closing = xasprintf(CLOSING, run);
    size_t first = content->length;

    for (char *start = content->data; (start = strstr(start, opening)) != NULL;) {
        const char *end = strstr(start, closing);
        if (end == NULL)
            break;
        end += strlen(closing);
        const size_t offset = (size_t)(start - content->data);
        /* Lines that were added after the block must not join the line before it. */
        if (offset > 0 && start[-1] != '\n' && *end != '\0' && *end != '\n')
            start++;
        memmove(start, end, content->length - (size_t)(end - content->data) + 1);
        content->length -= (size_t)(end - start);
        first = offset < first ? offset : first;
    }
    return first;
}

static void remove_if_empty(const char *path)
{
    AUTO_FREE char *info = path_parent(path);
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, info);

    if (directory >= 0 && unlinkat(directory, path_name(path), 0) == 0)
        placeholder_file_remove(info, true);
}

void exclude_remove(const char *path, const char *run)
{
    AUTO_CLOSE int fd = open_exclude(path, O_RDWR);
    AUTO(buffer_free) struct buffer content = {0};

    if (fd < 0 || !read_all(fd, SIZE_LIMIT, &content))
        return;
    const size_t before = content.length;
    const size_t first = cut_blocks(&content, run);
    if (content.length == before)
        return;
    if (content.length == 0)
        remove_if_empty(path);
    else if (lseek(fd, (off_t)first, SEEK_SET) < 0 ||
             !write_all(fd, content.data + first, content.length - first) ||
             ftruncate(fd, (off_t)content.length) != 0)
        warning("cannot take wicket's lines out of %s: %s", path, strerror(errno));
}
