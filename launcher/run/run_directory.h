/* A run's identity and its WICKET_RUN_DIR, which the run can read and cannot write. */
#ifndef WICKET_LAUNCHER_RUN_RUN_DIRECTORY_H
#define WICKET_LAUNCHER_RUN_RUN_DIRECTORY_H

#include "profiles/plan/plan.h"
#include "schema/store/runs.h"

#define GUIDE_FILE "guide.md"

/* What an agent is told about the sandbox. */
extern const char run_guide[];

struct run_directory {
    char *path;
    int fd;
    int lock; /* says that the run lives */
};

/* Gives `run` its id, takes its lock and makes the directory. */
MUST_CHECK bool run_directory_create(const struct places *places, struct run *run,
                                     struct run_directory *directory, struct error *err);
/* Writes a fresh key, whose public half goes into `run`; the plan; the guide; and `wicket`. */
MUST_CHECK bool run_directory_fill(const struct run_directory *directory, const struct plan *plan,
                                   struct run *run, struct error *err);
/* With the temp directory, so every process of the run has to be dead. */
void run_directory_remove(const struct places *places, const struct run *run,
                          struct run_directory *directory);

#endif
