/* The run that this process is in, as far as it can be seen from inside. */
#ifndef WICKET_BROKER_CLIENT_CLIENT_H
#define WICKET_BROKER_CLIENT_CLIENT_H

#include "common/buffer.h"
#include "common/json.h"
#include "profiles/plan/plan.h"

struct client {
    char *run;
    char *inbox;
    int directory; /* WICKET_RUN_DIR */
    struct plan plan;
};

/* Outside a run it fails with `instead` as the advice. client_close() always follows. */
MUST_CHECK bool client_open(struct client *client, const char *instead, struct error *err);
void client_close(struct client *client);

/* A file in the run's directory. Both fail with err->number ENOENT if it is not there. */
MUST_CHECK bool client_read(const struct client *client, const char *name, struct buffer *content,
                            struct error *err);
json_t *client_read_json(const struct client *client, const char *name, struct error *err);

/*
 * Sleeps between two polls of a wait that began at the clock_steady() `since`: briefly at first.
 * Polling is quicker here than inotify, whose close() takes milliseconds.
 */
void client_pause(int64_t since);

/* Adds `active` to the JSON of a request, and notices an expiry since it was written. */
void client_complete_request(const struct client *client, json_t *request);
/* The string under `key`, safe to print; "" if there is none. The caller frees it. */
char *safe_text_at(const json_t *object, const char *key);
bool request_has_state(const json_t *request, const char *state);

#endif
