/* Bytes that grow. Start from {0}; `data` is NUL-terminated once anything was added. */
#ifndef WICKET_COMMON_BUFFER_H
#define WICKET_COMMON_BUFFER_H

#include "common/memory.h"

#include <string.h>

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
bool buffer_equal(const struct buffer *left, const struct buffer *right);
/* The content so far; "" for an empty buffer. */
const char *buffer_text(const struct buffer *buffer) NEVER_NULL;
/* Hands the content to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;
void buffer_free(struct buffer *buffer);

/* Each string of a buffer that holds several, each ended by a NUL. */
#define FOR_EACH_ENTRY(entry, entries)                                                             \
    for (const char *(entry) = buffer_text(entries);                                               \
         (entry) < buffer_text(entries) + (entries)->length; (entry) += strlen(entry) + 1)

#endif
