/* Where wicket's own files are, after XDG. */
#ifndef WICKET_COMMON_PLACES_H
#define WICKET_COMMON_PLACES_H

#include "common/error.h"

/* All are clean paths. They may pass through links, and need not exist yet. */
struct places {
    char *home;   /* $HOME */
    char *config; /* ~/.config/wicket: `config` and profiles/ */
    char *state;  /* ~/.local/state/wicket: the store, and runs/ID for each live run */
    char *data;   /* ~/.local/share/wicket: private homes */
};

MUST_CHECK bool places_find(struct places *places, struct error *err);
void places_free(struct places *places);
/* The directory that a run sees as WICKET_RUN_DIR. The caller frees it. */
char *places_run_directory(const struct places *places, const char *run);
/* The real path of its temp directory, on a backend that has no /tmp of its own. */
char *places_run_temp(const char *run);

/* Whether this process is in a run. For messages and dispatch only: a run can lie about it. */
bool inside_run(void);

#endif
