/* Checks the audit trail against itself, its head, the signatures and the tables. */
#ifndef WICKET_SCHEMA_AUDIT_VERIFY_H
#define WICKET_SCHEMA_AUDIT_VERIFY_H

#include "schema/audit/audit.h"
#include "schema/store/store.h"

/* Works on one snapshot, in constant memory, and holds up no writer. A finding is no failure. */
MUST_CHECK bool audit_verify(struct store *store, struct audit *audit, struct error *err);

#endif
