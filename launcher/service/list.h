/* `wicket service list`. */
#ifndef WICKET_LAUNCHER_SERVICE_LIST_H
#define WICKET_LAUNCHER_SERVICE_LIST_H

#include "common/places.h"

MUST_CHECK bool services_list(const struct places *places, bool as_json, struct error *err);

#endif
