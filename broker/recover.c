/* Finishes what killed supervisors left undone. Any number of processes may do so at once. */
#include "broker/broker.h"

#include "broker/sweep.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool sweep_workspace(const struct places *places, const char *workspace, struct error *err)
{
    AUTO(recorder_close) struct recorder recorder;
    if (recorder_open(&recorder, places, workspace, NULL, err))
        return sweep_in_full(&recorder, JUNK_PATIENCE, err);
    /* With the workspace, the inbox is gone too. */
    return err->number == ENOENT || err->number == ENOTDIR || err->number == ELOOP;
}

/* Litter is no reason to keep a key valid, or to stop a start. */
static void remove_run_files(const struct places *places, const char *id)
{
    AUTO_FREE char *directory = places_run_directory(places, id);
    AUTO_FREE char *lock = xasprintf("%s.lock", directory);
    if (!remove_tree_at(AT_FDCWD, directory) || (unlink(lock) != 0 && errno != ENOENT))
        remark("cannot remove what is left of %s: %s", directory, strerror(errno));
}

/* A supervisor that was killed before it recorded its run left files that no row leads to. */
static bool remove_strays(const struct places *places, struct error *err)
{
    AUTO_FREE char *path = path_join(places->state, "runs");
    AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strings_free) struct strings names = {0};
    if (directory < 0 || !list_directory(directory, SIZE_MAX, &names))
        return errno == ENOENT || FAIL_ERRNO(err, "cannot list %s", path);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *id = xstrndup(name, strcspn(name, "."));
        struct stat status;
        /* A new lock may be about to be taken. */
        if (!text_ends_with(name, ".lock") || strlen(id) != RUN_ID_LENGTH ||
            fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            clock_now() - status.st_mtime * SECOND < MINUTE || run_is_live(places, id))
            continue;
        remove_run_files(places, id);
    }
    return true;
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
        remark("requests may still wait in the inbox of %s: %s", workspace, err.cause);
    strings_add(swept ? &sweeps->done : &sweeps->failed, workspace);
    return swept;
}

bool broker_recover(const struct places *places, struct store *store, const char *workspace,
                    struct error *err)
{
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
        /* The files go first, because once the key is retired nobody comes back for them. */
        remove_run_files(places, run->id);
        if (!run_finish(store, run->id, -1, NULL, swept, err))
            return false;
    }
    /* Not on the path of a start. */
    return workspace || remove_strays(places, err);
}
