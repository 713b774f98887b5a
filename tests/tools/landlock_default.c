/* Makes the wicket that tests use on a host without user namespaces: its default is landlock. */
#include "launcher/sandbox/backend.h"

const struct backend *__real_backend_find(const char *name, struct error *err);
const struct backend *__wrap_backend_find(const char *name, struct error *err);

const struct backend *__wrap_backend_find(const char *name, struct error *err)
{
    return __real_backend_find(name != NULL ? name : "landlock", err);
}
