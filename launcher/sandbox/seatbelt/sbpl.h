/* A plan as a profile in SBPL, the language of Apple's sandbox. */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_SBPL_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_SBPL_H

#include "common/buffer.h"
#include "launcher/sandbox/backend.h"

/* It cannot exist, since /dev/null is no directory. */
#define SBPL_NOWHERE "/dev/null/empty"

/* No path of the plan is ever in the text, so none needs quoting. Start from {0}. */
struct sbpl {
    struct buffer text;
    struct strings parameters; /* NAME=path */
};

/* Reads the launch's plan, regions and proxy port, and what descriptors 0 to 2 are open on. */
void sbpl_generate(const struct launch *launch, struct sbpl *sbpl);
void sbpl_free(struct sbpl *sbpl);

#endif
