/* Confines a helper that parses what a run wrote. Implemented in linux/ and macos/. */
#ifndef WICKET_COMMON_CONFINE_H
#define WICKET_COMMON_CONFINE_H

#include "common/error.h"
#include "common/strings.h"

/* Beyond what the process has when it is confined. macOS does not enforce this. */
#define CONFINED_MEMORY_LIMIT (64 << 20)

/*
 * Leaves this process able to compute and to use the descriptors that it holds: no socket, program
 * or other process. Unless `readable` is NULL, it can also stat any path, and read beneath those.
 */
MUST_CHECK bool confine_process(const struct strings *readable, struct error *err);

#endif
