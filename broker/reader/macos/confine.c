#include "broker/reader/confine.h"

#include <stddef.h>
#include <stdint.h>

/* Declared here because <sandbox.h> marks them deprecated, with nothing in their place. */
int sandbox_init(const char *profile, uint64_t flags, char **problem);
void sandbox_free_error(char *problem);

bool confine_reader(struct error *err)
{
    char *problem = NULL;
    if (sandbox_init("(version 1) (deny default)", 0, &problem) == 0)
        return true;
    error_set(err, "cannot enter the sandbox: %s", problem ? problem : "no reason given");
    sandbox_free_error(problem);
    return false;
}
