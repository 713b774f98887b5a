/*
 * A sequence of byte strings, for messages and files that only wicket reads. Unlike JSON, it keeps
 * a path that is not UTF-8. Each field is a 32-bit length, its bytes and a NUL.
 */
#ifndef WICKET_COMMON_FIELDS_H
#define WICKET_COMMON_FIELDS_H

#include "common/buffer.h"
#include "common/strings.h"

#include <stdint.h>

void fields_add(struct buffer *out, const void *bytes, size_t length);
/* NULL is stored as "". */
void fields_add_text(struct buffer *out, const char *text);
void fields_add_number(struct buffer *out, int64_t number);
void fields_add_strings(struct buffer *out, const struct strings *list);

/* Reading past the end sets `bad` and yields "" or 0, so a caller checks once. */
struct fields {
    const char *at;
    size_t left;
    bool bad;
};

struct fields fields_of(const struct buffer *buffer);
/* The result points into the buffer. `length` may be NULL. */
const char *fields_take(struct fields *in, size_t *length);
/* A copy, or NULL for "". */
char *fields_take_text(struct fields *in);
int64_t fields_take_number(struct fields *in);
/* The number of items that follow; 0 if there cannot be so many. */
size_t fields_take_count(struct fields *in);
void fields_take_strings(struct fields *in, struct strings *list);
void fields_take_buffer(struct fields *in, struct buffer *buffer);

#endif
