/* What every user of jansson here needs. */
#ifndef WICKET_COMMON_JSON_H
#define WICKET_COMMON_JSON_H

#include "common/strings.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A JSON string from any bytes (bad UTF-8 becomes U+FFFD), or JSON null from NULL. */
json_t *json_from_text(const char *text);
json_t *json_from_strings(const struct strings *list);
/* A member of an object. One that is missing or has another type reads as NULL, 0 or false. */
const char *json_text_at(const json_t *object, const char *key);
int64_t json_number_at(const json_t *object, const char *key);
bool json_true_at(const json_t *object, const char *key);
/* Set a member or add an item, taking the reference; like xcalloc(), they do not return failure. */
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);
/* One compact line of ASCII, so that it is safe on a terminal too. main() checks stdout. */
void json_print_line(const json_t *value, FILE *stream);

#endif
