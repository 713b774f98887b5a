#include "common/kind.h"

#include "common/memory.h"

#include <string.h>

static const char *const names[] = {
    [KIND_READ] = "read", [KIND_WRITE] = "write",   [KIND_HOST] = "host",
    [KIND_PORT] = "port", [KIND_SOCKET] = "socket",
};

const char *kind_name(enum kind kind)
{
    return names[kind];
}

bool kind_parse(const char *name, enum kind *kind)
{
    for (size_t i = 0; name != NULL && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *kind = (enum kind)i;
            return true;
        }
    }
    return false;
}

bool kind_has_path(enum kind kind)
{
    return kind == KIND_READ || kind == KIND_WRITE || kind == KIND_SOCKET;
}
