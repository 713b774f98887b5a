/* Not yet run on a Mac. */
#include "launcher/verify/doctor.h"

#include "launcher/sandbox/seatbelt/system.h"

void checkup_system(struct checkup *checkup)
{
    struct error err = {0};
    const char *program = seatbelt_program(&err);

    if (program != NULL)
        checkup_add(checkup, "sandbox-exec", HEALTH_OK, program, NULL);
    else
        checkup_add(checkup, "sandbox-exec", HEALTH_MISSING, err.cause, err.advice);
}
