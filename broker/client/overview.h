/* The content of `status`, for the command and the MCP tool. */
#ifndef WICKET_BROKER_CLIENT_OVERVIEW_H
#define WICKET_BROKER_CLIENT_OVERVIEW_H

#include "broker/client/client.h"

/*
 * {requests, slots, refused}, each a list. With an `id` other than 0, only {requests} with that
 * one. NULL on failure.
 */
json_t *overview_load(const struct client *client, int64_t id, struct error *err);
/* Prints those of the lists that it has. */
void overview_print(const json_t *overview, FILE *stream);

#endif
