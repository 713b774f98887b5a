/* The sections of a profile that come from the plan's paths. */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_SBPL_FILES_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_SBPL_FILES_H

#include "launcher/sandbox/seatbelt/sbpl.h"

/* Adds the parameter KIND_N, and a line with the filter that matches just that path. */
void sbpl_add_literal(struct sbpl *sbpl, const char *kind, size_t number, const char *path);

/* What may be read and written, and where sockets may be made and reached. */
void sbpl_add_regions(const struct launch *launch, struct sbpl *sbpl);
/* Rules on single operations. They must follow every rule on file-read* and file-write*. */
void sbpl_add_ancestors(const struct launch *launch, struct sbpl *sbpl);

#endif
