#ifndef WICKET_BROKER_COMMANDS_H
#define WICKET_BROKER_COMMANDS_H

#include "common/command.h"
#include "schema/store/store.h"

/* Its `run` is NULL: main.c gives broker_serve() the launcher's recovery of killed runs. */
extern const struct command broker_command;
typedef bool recover_function(const struct places *places, struct store *store,
                              const char *workspace, struct error *err);
int broker_serve(const struct arguments *arguments, recover_function *recover);
/* Hidden: the confined process that parses requests. */
extern const struct command reader_command;

#endif
