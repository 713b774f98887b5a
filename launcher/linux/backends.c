#include "launcher/backend.h"
#include "launcher/linux/landlock/backend.h"
#include "launcher/linux/namespaces.h"
#include "launcher/seatbelt/seatbelt.h"

const struct backend *const system_backends[] = {
    &namespaces_backend,
    &landlock_backend,
    &seatbelt_backend, /* for --dry-run */
    NULL,
};
