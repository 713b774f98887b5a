#include "launcher/backend.h"
#include "launcher/linux/namespaces.h"

const struct backend *const system_backends[] = {
    &namespaces_backend,
    NULL,
};
