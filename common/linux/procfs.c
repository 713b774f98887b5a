#include "common/linux/procfs.h"

#include "common/file.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_SIZE_LIMIT = 1 << 20 };

bool procfs_read(int directory, const char *file, struct buffer *content)
{
    AUTO_CLOSE int fd = openat(directory, file, O_RDONLY | O_CLOEXEC);

    return fd >= 0 && read_all(fd, FILE_SIZE_LIMIT, content);
}

bool procfs_write(int directory, const char *file, const char *text)
{
    AUTO_CLOSE int fd = openat(directory, file, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && write_all(fd, text, strlen(text));
}

char *procfs_field(int directory, const char *file, const char *label)
{
    AUTO(buffer_free) struct buffer content = {0};
    const char *line = procfs_read(directory, file, &content) ? buffer_text(&content) : "";

    while (*line != '\0') {
        const size_t length = strcspn(line, "\n");
        if (text_starts_with(line, label))
            return xstrndup(line + strlen(label), length - strlen(label));
        line += length + (line[length] == '\n');
    }
    return NULL;
}

int64_t procfs_number(int directory, const char *file, const char *label, int base)
{
    AUTO_FREE char *text = procfs_field(directory, file, label);

    return text != NULL ? strtoll(text, NULL, base) : -1;
}

char *descriptor_link(int fd)
{
    return xasprintf("/proc/self/fd/%d", fd);
}

char *descriptor_target(int fd)
{
    AUTO_FREE char *link = descriptor_link(fd);
    char target[PATH_MAX];
    const ssize_t length = readlink(link, target, sizeof target);

    return length > 0 && length < PATH_MAX ? xstrndup(target, (size_t)length) : NULL;
}
