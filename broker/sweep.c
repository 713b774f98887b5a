#include "broker/sweep.h"

#include "broker/exchange.h"
#include "broker/inbox.h"
#include "common/text.h"

#include <errno.h>

/* Returns whether there is any use in going on to the next file. */
static bool take(struct sweep *sweep, struct recorder *recorder, int inbox, const char *name)
{
    struct error err = {0};
    enum take_result result = recorder_take(recorder, inbox, name, &err);
    if (result != TAKE_DONE) {
        sweep->left_files = true;
        sweep->error = err;
    }
    return result != TAKE_FAILED;
}

void sweep_named(struct sweep *sweep, struct recorder *recorder, const struct strings *names)
{
    AUTO_CLOSE int inbox = -1;
    if (names->count > 0 && !inbox_open(recorder->workspace_fd, &inbox, &sweep->error))
        sweep->left_files = true;
    for (size_t i = 0; inbox >= 0 && i < names->count; i++)
        if (!take(sweep, recorder, inbox, names->items[i]))
            return;
}

static void fail_to_list(struct sweep *sweep)
{
    sweep->left_files = true;
    error_set_errno(&sweep->error, "cannot list the inbox");
}

void sweep_begin(struct sweep *sweep, const struct recorder *recorder)
{
    sweep_end(sweep);
    AUTO_CLOSE int inbox = -1;
    sweep->left_files = !inbox_open(recorder->workspace_fd, &inbox, &sweep->error);
    if (inbox < 0)
        return;
    sweep->listing = fdopendir(inbox);
    if (sweep->listing != NULL)
        (void)take_fd(&inbox);
    else
        fail_to_list(sweep);
}

static bool take_next(struct sweep *sweep, struct recorder *recorder)
{
    errno = 0;
    const struct dirent *entry = readdir(sweep->listing);
    if (entry == NULL && errno != 0 && errno != ENOENT)
        fail_to_list(sweep);
    if (entry == NULL)
        return false;
    int inbox = dirfd(sweep->listing);
    if (sweep->is_last && text_ends_with(entry->d_name, UNFINISHED_SUFFIX))
        recorder_remove_unfinished(recorder, inbox, entry->d_name);
    return !inbox_is_request_name(entry->d_name) || take(sweep, recorder, inbox, entry->d_name);
}

void sweep_continue(struct sweep *sweep, struct recorder *recorder, int64_t deadline)
{
    while (sweep->listing != NULL) {
        if (!take_next(sweep, recorder))
            sweep_end(sweep);
        else if (clock_steady() >= deadline)
            return;
    }
}

void sweep_end(struct sweep *sweep)
{
    if (sweep->listing != NULL)
        (void)closedir(sweep->listing);
    sweep->listing = NULL;
}

bool sweep_in_full(struct recorder *recorder, int64_t timeout, struct error *err)
{
    struct sweep sweep = {.is_last = true};
    sweep_begin(&sweep, recorder);
    sweep_continue(&sweep, recorder, clock_steady() + timeout);
    recorder->leaves_junk = true;
    sweep_continue(&sweep, recorder, INT64_MAX);
    if (recorder->junk_left > 0)
        warning("%zu junk files are left in %s/" INBOX_PATH "; it is safe to delete them",
                recorder->junk_left, recorder->workspace);
    bool counted = recorder_log_rejections(recorder, true, err);
    if (sweep.left_files)
        *err = sweep.error;
    return counted && !sweep.left_files;
}
