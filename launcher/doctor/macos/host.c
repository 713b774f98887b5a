/* Not yet run on a Mac. */
#include "launcher/doctor/doctor.h"

#include <unistd.h>

void checkup_system(struct checkup *checkup)
{
    if (access("/usr/bin/sandbox-exec", X_OK) == 0)
        checkup_add(checkup, "sandbox-exec", HEALTH_OK, "/usr/bin/sandbox-exec", NULL);
    else
        checkup_add(checkup, "sandbox-exec", HEALTH_MISSING, "this macOS does not have it",
                    "run wicket in a Linux virtual machine");
}
