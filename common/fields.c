#include "common/fields.h"

#include <string.h>

void fields_add(struct buffer *out, const void *bytes, size_t length)
{
    const uint32_t stated = (uint32_t)length;

    buffer_add(out, &stated, sizeof stated);
    buffer_add(out, length > 0 ? bytes : "", length);
    buffer_add(out, "", 1);
}

void fields_add_text(struct buffer *out, const char *text)
{
    fields_add(out, text, text != NULL ? strlen(text) : 0);
}

void fields_add_number(struct buffer *out, int64_t number)
{
    fields_add(out, &number, sizeof number);
}

void fields_add_strings(struct buffer *out, const struct strings *list)
{
    fields_add_number(out, (int64_t)list->count);
    for (size_t i = 0; i < list->count; i++)
        fields_add_text(out, list->items[i]);
}

struct fields fields_of(const struct buffer *buffer)
{
    return (struct fields){buffer_text(buffer), buffer->length, false};
}

const char *fields_take(struct fields *in, size_t *length)
{
    uint32_t stated = 0;
    const char *bytes = "";

    in->bad |= in->left <= sizeof stated;
    if (!in->bad)
        memcpy(&stated, in->at, sizeof stated);
    in->bad = in->bad || stated >= in->left - sizeof stated || in->at[sizeof stated + stated] != 0;
    if (!in->bad) {
        bytes = in->at + sizeof stated;
        in->at = bytes + stated + 1;
        in->left -= sizeof stated + stated + 1;
    }
    if (length != NULL)
        *length = in->bad ? 0 : stated;
    return bytes;
}

char *fields_take_text(struct fields *in)
{
    const char *text = fields_take(in, NULL);

    return text[0] != '\0' ? xstrdup(text) : NULL;
}

int64_t fields_take_number(struct fields *in)
{
    size_t length = 0;
    const char *bytes = fields_take(in, &length);
    int64_t number = 0;

    in->bad |= length != sizeof number;
    if (!in->bad)
        memcpy(&number, bytes, sizeof number);
    return number;
}

size_t fields_take_count(struct fields *in)
{
    const uint64_t count = (uint64_t)fields_take_number(in);

    in->bad |= count > in->left / sizeof(uint32_t);
    return in->bad ? 0 : (size_t)count;
}

void fields_take_strings(struct fields *in, struct strings *list)
{
    for (size_t left = fields_take_count(in); left > 0; left--)
        strings_add(list, fields_take(in, NULL));
}

void fields_take_buffer(struct fields *in, struct buffer *buffer)
{
    size_t length = 0;
    const char *bytes = fields_take(in, &length);

    buffer_add(buffer, bytes, length);
}
