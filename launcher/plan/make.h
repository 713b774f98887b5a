/* The one function that makes a plan, for a start and for everything that explains one. */
#ifndef WICKET_LAUNCHER_PLAN_MAKE_H
#define WICKET_LAUNCHER_PLAN_MAKE_H

#include "launcher/sandbox/backend.h"
#include "profiles/plan/compile.h"
#include "schema/store/request.h"

/*
 * Compiles `given` with `grants` as its first slots, and fits the result to the backend, which
 * also decides `temp`. With a `run` it first makes the private home and the temp
 * directory; without one it only reads the disk.
 */
const struct plan *plan_make(const struct plan_input *given, const struct requests *grants,
                             const struct backend *backend, struct error *err);
void plan_release(const struct plan **plan);

#endif
