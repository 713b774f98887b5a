#include "broker/broker.h"

#include "broker/sweep.h"

#include <errno.h>

bool broker_recover(const struct places *places, const char *workspace)
{
    AUTO(recorder_close) struct recorder recorder;
    struct error err = {0};
    /* With the workspace, the inbox is gone too. */
    const bool swept = recorder_open(&recorder, places, workspace, NULL, &err)
                           ? sweep_in_full(&recorder, JUNK_TIMEOUT, &err)
                           : err.number == ENOENT || err.number == ENOTDIR || err.number == ELOOP;

    if (!swept)
        warning("requests may still wait in the inbox of %s: %s", workspace, err.cause);
    return swept;
}
