#ifndef WICKET_BROKER_VERIFY_STORE_H
#define WICKET_BROKER_VERIFY_STORE_H

#include "schema/audit/verify.h"

/* audit_verify(), with the reader to parse the stored request files. `anchor` may be NULL. */
MUST_CHECK bool verify_store(struct store *store, const char *anchor, struct audit_result *result,
                             struct error *err);

#endif
