/* Compiled for macOS, and not yet run there. */
#include "common/confine.h"

#include "common/buffer.h"

#include <stdint.h>

/* <sandbox.h> marks these deprecated or leaves them out, with nothing in their place. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, char *const *parameters,
                                 char **problem);
void sandbox_free_error(char *problem);

bool confine_process(const struct strings *readable, struct error *err)
{
    AUTO(buffer_free) struct buffer profile = {0};
    AUTO(strings_free) struct strings parameters = {0};
    char *const none[] = {NULL};
    char *problem = NULL;

    buffer_printf(&profile, "(version 1) (deny default)%s",
                  readable != NULL ? " (allow file-read-metadata)" : "");
    for (size_t i = 0; readable != NULL && i < readable->count; i++) {
        buffer_printf(&profile, " (allow file-read* (subpath (param \"P%zu\")))", i);
        strings_adopt(&parameters, xasprintf("P%zu", i));
        strings_add(&parameters, readable->items[i]);
    }
    if (sandbox_init_with_parameters(profile.data, 0,
                                     parameters.count > 0 ? parameters.items : none, &problem) == 0)
        return true;
    error_set(err, "cannot enter the sandbox: %s", problem != NULL ? problem : "no reason given");
    sandbox_free_error(problem);
    return false;
}
