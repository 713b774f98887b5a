/* Plays the whole loop on a fixture, with the probes inside it, and then their controls. */
#ifndef WICKET_LAUNCHER_VERIFY_TRIAL_H
#define WICKET_LAUNCHER_VERIFY_TRIAL_H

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

/* `plan` is the profile's, for any workspace. Fails if the story cannot be played to its end. */
MUST_CHECK bool trial_run(const struct places *places, const struct backend *backend,
                          const struct plan *plan, struct results *results, struct error *err);

#endif
