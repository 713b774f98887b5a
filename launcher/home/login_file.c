#include "launcher/home/login_file.h"

#include "common/file.h"
#include "common/json.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/home/agent_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static void read_whole(const struct login_file *file, struct login_copy *copy)
{
    AUTO_CLOSE int fd =
        open_nofollow(file->directory, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    copy->is_absent = fd < 0 && errno == ENOENT;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        read_all(fd, AGENT_FILE_LIMIT, &copy->content))
        copy->changed = stat_changed(&status);
    else
        buffer_free(&copy->content);
}

/* Some programs head their JSON with lines of comment. */
static size_t heading_length(const char *text)
{
    const char *rest = text;

    while (text_starts_with(rest, "//") && strchr(rest, '\n') != NULL)
        rest = strchr(rest, '\n') + 1;
    return (size_t)(rest - text);
}

/* NULL unless it is an object. */
static json_t *parse_object(const struct buffer *content)
{
    const char *text = buffer_text(content);
    const size_t heading = heading_length(text);
    json_auto_t *value =
        json_loadb(text + heading, content->length - heading, JSON_ALLOW_NUL, NULL);

    return json_is_object(value) ? json_incref(value) : NULL;
}

static void add_json(struct buffer *content, const json_t *value, size_t flags)
{
    AUTO_FREE char *text = json_dumps(value, flags);

    if (text != NULL)
        buffer_add_text(content, text);
}

void login_file_read(const struct login_file *file, struct login_copy *copy)
{
    read_whole(file, copy);
    if (file->keys->count == 0 || copy->content.length == 0)
        return;
    json_auto_t *object = parse_object(&copy->content);
    json_auto_t *members = json_object();

    buffer_free(&copy->content);
    for (size_t i = 0; i < file->keys->count; i++) {
        json_t *value = json_object_get(object, file->keys->items[i]);
        if (value != NULL)
            json_put(members, file->keys->items[i], json_incref(value));
    }
    /* Sorted, so that equal logins are equal bytes. */
    if (json_object_size(members) > 0)
        add_json(&copy->content, members, JSON_COMPACT | JSON_SORT_KEYS);
    copy->is_absent = object != NULL && json_object_size(members) == 0;
}

static bool write_members(const struct login_file *file, const struct buffer *content)
{
    AUTO(login_copy_free) struct login_copy old = {0};
    AUTO(buffer_free) struct buffer merged = {0};

    read_whole(file, &old);
    json_auto_t *object = old.is_absent ? json_object() : parse_object(&old.content);
    json_auto_t *before = json_copy(object);
    json_auto_t *members = parse_object(content);
    if (object == NULL) {
        errno = EINVAL;
        return false;
    }
    for (size_t i = 0; i < file->keys->count; i++) {
        const char *key = file->keys->items[i];
        json_t *value = json_object_get(members, key);
        if (value != NULL)
            json_put(object, key, json_incref(value));
        else
            (void)json_object_del(object, key);
    }
    if (json_equal(object, before))
        return true;
    buffer_add(&merged, buffer_text(&old.content), heading_length(buffer_text(&old.content)));
    add_json(&merged, object, JSON_INDENT(2));
    return agent_file_write(file->directory, file->path, &merged);
}

bool login_file_write(const struct login_file *file, const struct buffer *content)
{
    if (file->keys->count > 0)
        return write_members(file, content);
    return content->length > 0 ? agent_file_write(file->directory, file->path, content)
                               : agent_file_remove(file->directory, file->path);
}

void login_copy_free(struct login_copy *copy)
{
    buffer_free(&copy->content);
}
