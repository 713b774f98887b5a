#include "common/buffer.h"

#include <string.h>

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    const size_t needed = buffer->length + length + 1;

    if (buffer->data == NULL || needed > buffer->capacity) {
        buffer->data = xreallocarray(buffer->data, needed + 32, 2);
        buffer->capacity = (needed + 32) * 2;
    }
    if (length > 0)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_add_text(buffer, text);
}

bool buffer_equal(const struct buffer *left, const struct buffer *right)
{
    return left->length == right->length &&
           memcmp(buffer_text(left), buffer_text(right), left->length) == 0;
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data != NULL ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data != NULL ? buffer->data : xstrdup("");

    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free_indirect(&buffer->data);
    *buffer = (struct buffer){0};
}
