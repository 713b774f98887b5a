#include "launcher/home/agent_files.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/home/agent_command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool agent_file_write(int directory, const char *path, const struct buffer *content)
{
    AUTO_FREE char *above = path_parent_relative(path);
    AUTO_CLOSE int parent = make_directories_nofollow(directory, above, 0700);

    return parent >= 0 &&
           replace_file_at(parent, path_name(path), buffer_text(content), content->length, 0600);
}

bool agent_file_remove(int directory, const char *path)
{
    AUTO_FREE char *above = path_parent_relative(path);
    AUTO_CLOSE int parent = open_directory_nofollow(directory, above);

    return (parent >= 0 && unlinkat(parent, path_name(path), 0) == 0) || errno == ENOENT;
}

static bool status_nofollow(int directory, const char *path, struct stat *status)
{
    AUTO_CLOSE int fd = open_nofollow(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);

    return fd >= 0 && fstat(fd, status) == 0;
}

static bool write_text(const struct plan *plan, int home, const struct agent_file *file)
{
    AUTO_FREE char *text = agent_expand(plan, file->text);
    AUTO(buffer_free) struct buffer content = {0};
    AUTO(buffer_free) struct buffer present = {0};
    struct stat status;

    if (file->kind == AGENT_SEED && (status_nofollow(home, file->path, &status) || errno != ENOENT))
        return true;
    buffer_add_text(&content, text);
    if (read_file_nofollow(home, file->path, content.length, &present) &&
        strcmp(buffer_text(&present), text) == 0)
        return true;
    return agent_file_write(home, file->path, &content);
}

/* Only what the run could read anyway is copied, whatever links lead to it. */
static bool copy_users_file(const struct plan *plan, int home, const char *path)
{
    AUTO_FREE char *spelled = path_join(plan->home, path);
    AUTO_FREE char *source = realpath(spelled, NULL);
    AUTO(buffer_free) struct buffer content = {0};
    struct stat original;
    struct stat copy;

    if (source == NULL || plan_decide(plan, source).access == ACCESS_NONE)
        return true;
    if (!status_nofollow(AT_FDCWD, source, &original))
        return false;
    if (status_nofollow(home, path, &copy) && stat_changed(&copy) > stat_changed(&original))
        return true;
    return read_file_nofollow(AT_FDCWD, source, AGENT_FILE_LIMIT, &content) &&
           agent_file_write(home, path, &content);
}

void agent_files_prepare(const struct plan *plan, int private_home)
{
    for (size_t i = 0; i < plan->agent.file_count; i++) {
        const struct agent_file *file = &plan->agent.files[i];
        if (file->kind == AGENT_SHARE || file->kind == AGENT_PLACEHOLDER)
            continue;
        if (file->kind == AGENT_COPY ? !copy_users_file(plan, private_home, file->path)
                                     : !write_text(plan, private_home, file))
            warning("cannot prepare %s/%s: %s", plan->private_home, file->path, strerror(errno));
    }
}
