/* `wicket service list`. */
#ifndef WICKET_LAUNCHER_SERVICE_LIST_H
#define WICKET_LAUNCHER_SERVICE_LIST_H

#include "schema/store/store.h"

/* `store` is NULL if there is none yet. */
MUST_CHECK bool services_list(const struct places *places, struct store *store, bool as_json,
                              struct error *err);

#endif
