/* Writes replies and the status into a run's directory. If that is gone, these do nothing. */
#ifndef WICKET_BROKER_REPLIES_H
#define WICKET_BROKER_REPLIES_H

#include "schema/store/requests.h"
#include "schema/store/runs.h"

/* A run's directory never has more replies than this; the oldest make room. */
#define REPLIES_LIMIT 256
/* Besides all that are pending or in force, `status` has this many of the latest. */
#define STATUS_FINISHED_LIMIT 100

/* The JSON form of a request, without another workspace's texts. */
json_t *request_for_run(const struct request *request, const struct run *run);
/* Answers the file that had `request_name` in the inbox. */
MUST_CHECK bool reply_write(const struct places *places, const char *run, const char *request_name,
                            const json_t *reply, struct error *err);
/* Brings what `status` reads up to date with the store. */
MUST_CHECK bool status_publish(const struct places *places, struct store *store,
                               const struct run *run, struct error *err);

#endif
