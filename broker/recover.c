/* Finishes what killed supervisors left undone. Any number of processes may do so at once. */
#include "broker/broker.h"

#include "broker/sweep.h"

#include <errno.h>

static bool sweep_workspace(const struct places *places, const char *workspace, struct error *err)
{
    AUTO(recorder_close) struct recorder recorder;
    if (recorder_open(&recorder, places, workspace, NULL, err))
        return sweep_in_full(&recorder, JUNK_TIMEOUT, err);
    /* With the workspace, the inbox is gone too. */
    return err->number == ENOENT || err->number == ENOTDIR || err->number == ELOOP;
}

struct sweeps {
    struct strings done;
    struct strings failed;
};

static void sweeps_free(struct sweeps *sweeps)
{
    strings_free(&sweeps->done);
    strings_free(&sweeps->failed);
}

/* An inbox that cannot be swept now holds back its runs' keys, and no other work. */
static bool sweep_once(const struct places *places, const char *workspace, struct sweeps *sweeps)
{
    if (strings_contain(&sweeps->done, workspace))
        return true;
    if (strings_contain(&sweeps->failed, workspace))
        return false;
    struct error err = {0};
    bool swept = sweep_workspace(places, workspace, &err);
    if (!swept)
        warning("requests may still wait in the inbox of %s: %s", workspace, err.cause);
    strings_add(swept ? &sweeps->done : &sweeps->failed, workspace);
    return swept;
}

bool broker_recover(const struct places *places, struct store *store, const char *workspace,
                    struct error *err)
{
    struct error litter = {0};
    /* Litter is no reason to keep a key valid, or to stop a start. */
    if (!run_files_sweep(places, &litter))
        (void)error_report(&litter);
    AUTO(runs_free) struct runs runs = {0};
    if (!runs_unretired(store, workspace, &runs, err))
        return false;
    /* All are judged before any sweep: a key retires only on a sweep that began after its end. */
    AUTO(strings_free) struct strings dead = {0};
    for (size_t i = 0; i < runs.count; i++)
        if (!run_is_live(places, runs.items[i].id))
            strings_add(&dead, runs.items[i].id);

    AUTO(sweeps_free) struct sweeps sweeps = {0};
    for (size_t i = 0; i < runs.count; i++) {
        const struct run *run = &runs.items[i];
        if (!strings_contain(&dead, run->id))
            continue;
        bool swept = sweep_once(places, run->workspace, &sweeps);
        if (!run_finish(store, run->id, -1, NULL, swept, err))
            return false;
    }
    return true;
}
