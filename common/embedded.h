/* Files built into the binary. The Makefile generates the tables, each sorted by name. */
#ifndef WICKET_COMMON_EMBEDDED_H
#define WICKET_COMMON_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *name; /* with its suffix, without its directory; NULL ends a table */
    const char *text; /* NUL-terminated */
    size_t length;
};

extern const struct embedded_file embedded_profiles[];
extern const struct embedded_file embedded_migrations[];

#endif
