#include "launcher/inspect/login_json.h"

#include "common/json.h"
#include "common/text.h"

#include <string.h>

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

/* Adds `object` to `text`, with the members `keys` as `source` has them. */
static void add_with_members(struct buffer *text, json_t *object, const struct strings *keys,
                             const json_t *source, size_t flags)
{
    for (size_t i = 0; i < keys->count; i++) {
        json_t *value = json_object_get(source, keys->items[i]);
        if (value != NULL)
            json_put(object, keys->items[i], json_incref(value));
        else
            (void)json_object_del(object, keys->items[i]);
    }
    AUTO_FREE char *dumped = json_dumps(object, flags);
    buffer_add_text(text, dumped != NULL ? dumped : "");
}

/* Sorted, so that equal logins are equal bytes. */
static void add_members(struct buffer *text, const struct strings *keys, const json_t *source)
{
    json_auto_t *members = json_object();

    add_with_members(text, members, keys, source, JSON_COMPACT | JSON_SORT_KEYS);
    if (json_object_size(members) == 0)
        buffer_free(text);
}

void login_json_read(const struct strings *keys, const struct buffer *own,
                     const struct buffer *shared, struct login_contents *contents)
{
    json_auto_t *own_object = own != NULL ? parse_object(own) : json_object();
    json_auto_t *shared_object = parse_object(shared);
    const char *text = own != NULL ? buffer_text(own) : "";

    add_members(&contents->own, keys, own_object);
    add_members(&contents->shared, keys, shared_object);
    if (own_object == NULL)
        return;
    buffer_add(&contents->logged_in, text, heading_length(text));
    buffer_add(&contents->logged_out, text, heading_length(text));
    add_with_members(&contents->logged_in, own_object, keys, shared_object, JSON_INDENT(2));
    add_with_members(&contents->logged_out, own_object, keys, NULL, JSON_INDENT(2));
}

void login_contents_free(struct login_contents *contents)
{
    buffer_free(&contents->own);
    buffer_free(&contents->shared);
    buffer_free(&contents->logged_in);
    buffer_free(&contents->logged_out);
}
