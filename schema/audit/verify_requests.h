/* Rebuilds each request from its events alone, and compares that with its row and signed file. */
#ifndef WICKET_SCHEMA_AUDIT_VERIFY_REQUESTS_H
#define WICKET_SCHEMA_AUDIT_VERIFY_REQUESTS_H

#include "schema/audit/audit.h"

MUST_CHECK bool verify_requests(struct store *store, struct audit *audit, struct error *err);

#endif
