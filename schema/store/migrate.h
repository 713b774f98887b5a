/* Brings a store to the latest format. */
#ifndef WICKET_SCHEMA_STORE_MIGRATE_H
#define WICKET_SCHEMA_STORE_MIGRATE_H

#include "schema/store/query.h"

MUST_CHECK bool store_migrate(struct store *store, struct error *err);

#endif
