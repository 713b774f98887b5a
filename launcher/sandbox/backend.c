#include "launcher/sandbox/backend.h"

#include "common/buffer.h"

#include <string.h>

const struct backend *backend_find(const char *name, struct error *err)
{
    AUTO(buffer_free) struct buffer known = {0};

    for (size_t i = 0; system_backends[i] != NULL; i++) {
        if (name == NULL || strcmp(name, system_backends[i]->name) == 0)
            return system_backends[i];
        buffer_printf(&known, "%s%s", i > 0 ? ", " : "", system_backends[i]->name);
    }
    error_set(err, "there is no backend '%s' on this system", name);
    error_advise(err, "--backend takes one of: %s", buffer_text(&known));
    return NULL;
}
