/* Keeps secrets given on a command line out of the audit trail. It is a heuristic. */
#ifndef WICKET_SCHEMA_STORE_REDACT_H
#define WICKET_SCHEMA_STORE_REDACT_H

#include "common/strings.h"

#define REDACTED "[redacted]"
/* The bytes kept of one argument, and of all of them. */
#define REDACT_ARGUMENT_LIMIT 4096
#define REDACT_COMMAND_LIMIT 32768

/*
 * Adds each argument to `kept`, with REDACTED for what looks like a secret. Returns false if the
 * limits cut something; the last words there then say how much.
 */
bool redact_command(const struct strings *command, struct strings *kept);

#endif
