/* A run's files outside the store, and whether it still lives. */
#ifndef WICKET_SCHEMA_STORE_RUN_FILES_H
#define WICKET_SCHEMA_STORE_RUN_FILES_H

#include "common/places.h"

/* A run's id is this many random lower-case hex digits. */
#define RUN_ID_LENGTH 16
/* Sent to a run's supervisor, followed by SIGCONT, this ends the run within three seconds. */
#define RUN_STOP_SIGNAL SIGUSR2

/*
 * A run lives while its supervisor holds this lock, runs/ID.lock, taken before run_start().
 * Returns the descriptor, or -1.
 */
int run_lock(const struct places *places, const char *id, struct error *err);
bool run_is_live(const struct places *places, const char *id);
/* For the holder of the lock: removes the run's directory, its temp directory, and the lock. */
MUST_CHECK bool run_files_remove(const struct places *places, const char *id, struct error *err);
/* The same for every run that does not live, recorded or not. It goes on after a failure. */
MUST_CHECK bool run_files_sweep(const struct places *places, struct error *err);

#endif
