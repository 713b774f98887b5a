/* Grants, runs, requests and approves in a fixture, with the probes inside; then their controls. */
#ifndef WICKET_LAUNCHER_VERIFY_SCENARIO_H
#define WICKET_LAUNCHER_VERIFY_SCENARIO_H

#include "common/places.h"
#include "launcher/sandbox/backend.h"

enum verdict_kind {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_NOT_TESTED, /* its control failed */
    VERDICT_KNOWN_GAP,  /* the backend, the kernel or the profile is known not to give it */
};

struct result {
    const char *name;
    const char *claim;
    enum verdict_kind verdict;
};

struct results {
    struct result *items; /* the caller frees it */
    size_t count;
};

/* `plan` is the profile's, for any workspace. Fails if a step cannot be carried out. */
MUST_CHECK bool scenario_run(const struct places *places, const struct backend *backend,
                             const struct plan *plan, struct results *results, struct error *err);

#endif
