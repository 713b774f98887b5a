/* Members that the details of several events share. */
#ifndef WICKET_SCHEMA_STORE_DETAIL_H
#define WICKET_SCHEMA_STORE_DETAIL_H

#include "common/json.h"

/* JSON cannot hold bytes that are not UTF-8, so such a path is also kept under KEY_hex. */
void detail_put_path(json_t *detail, const char *key, const char *path);
/* The exact bytes, or NULL. The caller frees them. */
char *detail_path(const json_t *detail, const char *key);
/* Adds `user`, `uid` and `terminal` of this process. */
void detail_put_person(json_t *detail);

#endif
