#include "common/json.h"

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

/* With valid text and a container of the right type, jansson fails only for want of memory. */
static void require(bool succeeded)
{
    if (!succeeded) {
        warning("cannot build a JSON value: out of memory");
        _Exit(STATUS_RUN_FAILED);
    }
}

static char *mend_utf8(const char *text)
{
    struct buffer mended = {0};
    uint32_t code = 0;

    while (*text != '\0') {
        const size_t length = text_decode(text, &code);
        buffer_add(&mended, length > 0 ? text : "\xef\xbf\xbd", length > 0 ? length : 3);
        text += length > 0 ? length : 1;
    }
    return buffer_take(&mended);
}

json_t *json_from_text(const char *text)
{
    if (text == NULL)
        return json_null();
    AUTO_FREE char *mended = text_is_utf8(text) ? NULL : mend_utf8(text);
    json_t *value = json_string_nocheck(mended != NULL ? mended : text);
    require(value != NULL);
    return value;
}

json_t *json_from_strings(const struct strings *list)
{
    json_t *array = json_array();

    require(array != NULL);
    for (size_t i = 0; i < list->count; i++)
        json_push(array, json_from_text(list->items[i]));
    return array;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t json_number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_true_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

void json_put(json_t *object, const char *key, json_t *value)
{
    require(json_object_set_new(object, key, value) == 0);
}

void json_push(json_t *array, json_t *value)
{
    require(json_array_append_new(array, value) == 0);
}

void json_print_line(const json_t *value, FILE *stream)
{
    AUTO_FREE char *line = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);

    require(line != NULL);
    (void)fprintf(stream, "%s\n", line);
}
