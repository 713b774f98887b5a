/* Runs the `notify` command of the user's config. */
#ifndef WICKET_BROKER_NOTIFY_H
#define WICKET_BROKER_NOTIFY_H

#include "broker/recorder.h"
#include "common/clock.h"

/* The least time between two calls for one broker. What arrives meanwhile is told as one. */
#define NOTIFY_INTERVAL (10 * SECOND)

enum notify_result { NOTIFY_STARTED, NOTIFY_UNWANTED, NOTIFY_FAILED };

/*
 * Starts the command, if there is one, with a one-line summary as its last argument, and does not
 * wait for it. It must be a trusted program, and gets no terminal. The recorder's store is open.
 */
enum notify_result notify_of_arrivals(const struct recorder *recorder, struct error *err);

#endif
