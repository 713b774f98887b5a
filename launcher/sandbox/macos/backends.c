#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/seatbelt/seatbelt.h"

const struct backend *const system_backends[] = {
    &seatbelt_backend,
    NULL,
};
