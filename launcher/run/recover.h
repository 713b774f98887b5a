/*
 * Ends the runs whose supervisor was killed. Each gets a process of its own, so a workspace on a
 * hung file system holds up nothing else. Any number of commands may do this at once. It costs one
 * query and two listings when there are none.
 */
#ifndef WICKET_LAUNCHER_RUN_RECOVER_H
#define WICKET_LAUNCHER_RUN_RECOVER_H

#include "common/command.h"
#include "schema/store/store.h"

/* Fails unless those of `workspace` are done, since their logins are still in its private home. */
MUST_CHECK bool recover_before_start(const struct places *places, struct store *store,
                                     const char *workspace, struct error *err);
/* In `workspace`, or anywhere if that is NULL. Waits two seconds for each, the first time. */
MUST_CHECK bool recover_all(const struct places *places, struct store *store, const char *workspace,
                            struct error *err);

/* Hidden: the process that recovers one run. */
extern const struct command recover_command;

#endif
