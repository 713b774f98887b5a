#include "launcher/backend.h"
#include "launcher/seatbelt/seatbelt.h"

const struct backend *const system_backends[] = {
    &seatbelt_backend,
    NULL,
};
