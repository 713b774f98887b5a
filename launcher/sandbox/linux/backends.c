#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/landlock/backend.h"
#include "launcher/sandbox/namespaces/namespaces.h"
#include "launcher/sandbox/seatbelt/seatbelt.h"

const struct backend *const system_backends[] = {
    &namespaces_backend,
    &landlock_backend,
    &seatbelt_backend, /* for --dry-run */
    NULL,
};
