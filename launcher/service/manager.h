/* A service, and the managers that can keep one running. Both formats are built everywhere. */
#ifndef WICKET_LAUNCHER_SERVICE_MANAGER_H
#define WICKET_LAUNCHER_SERVICE_MANAGER_H

#include "common/buffer.h"
#include "common/places.h"
#include "common/strings.h"
#include "profiles/plan/trusted_program.h"

/* In a comment of each unit. A file without it is never replaced or removed. */
#define UNIT_MARK "Written by `wicket service`"

/* What a unit says. None of it is secret. */
struct unit {
    char *name;
    struct strings words; /* the `wicket run` command */
    char *directory;
    struct strings environment; /* NAME=value */
    char *log;                  /* for a manager that keeps no journal */
};

struct manager {
    const char *name;
    const char *program; /* its control program, which the functions below get once it is found */
    /* Where the unit of that service goes. The caller frees it. */
    char *(*unit_path)(const struct places *places, const char *name);
    /* Fails on what the format cannot hold. */
    bool (*render)(const struct unit *unit, struct buffer *text, struct error *err);
    /* Once the unit is written: starts or restarts the service, now and at each login. */
    bool (*start)(const struct trusted_program *program, const struct unit *unit, const char *path,
                  struct error *err);
    /* While the unit is still there. */
    bool (*stop)(const struct trusted_program *program, const char *name, struct error *err);
    /* For a person to type. The caller frees it. */
    char *(*restart_command)(const char *name);
    /* Optional: once the unit is gone. */
    void (*forget)(const struct trusted_program *program);
};

extern const struct manager systemd_manager;
extern const struct manager launchd_manager;
/* This system's. */
extern const struct manager *const native_manager;

/* As run_program(), with the command in the cause of a failure. */
MUST_CHECK bool manager_call(const struct trusted_program *program, const char *const *words,
                             struct error *err);

#endif
