/* Implemented in linux/ and macos/. */
#ifndef WICKET_BROKER_READER_CONFINE_H
#define WICKET_BROKER_READER_CONFINE_H

#include "common/error.h"

/*
 * Leaves this process able to compute and to use the descriptors that it holds, and nothing else:
 * no file, socket, program or other process.
 */
MUST_CHECK bool confine_reader(struct error *err);

#endif
