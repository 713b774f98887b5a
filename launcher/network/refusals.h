/* The hosts that a run was refused: counted, shown to the run, audited, and offered for review. */
#ifndef WICKET_LAUNCHER_NETWORK_REFUSALS_H
#define WICKET_LAUNCHER_NETWORK_REFUSALS_H

#include "launcher/network/proxy/protocol.h"
#include "schema/store/runs.h"

/* Different hosts that are kept by name. Refusals of any others are only counted. */
#define REFUSED_HOST_LIMIT 64

struct refusal {
    char *host;
    char *resolved_from; /* where `host` is an address that an allowed name led to */
    int64_t count;
    int64_t audited; /* of `count` */
};

/* Start with the first three members set and the rest zero. */
struct refusals {
    struct store *store;
    const struct run *run;
    const char *run_directory;
    struct refusal named[REFUSED_HOST_LIMIT];
    size_t count;
    struct refusal others;
};

/* False if a host in the report is malformed, as from a compromised proxy. */
MUST_CHECK bool refusals_add(struct refusals *refusals, const struct proxy_report *report);
/* Replaces refused.json, which `wicket status` reads. */
MUST_CHECK bool refusals_publish(const struct refusals *refusals, struct error *err);
/* For a killed run: takes the counts from refused.json, and the audited ones from the store. */
MUST_CHECK bool refusals_load(struct refusals *refusals, struct error *err);
/* Records a `net.denied` for each host that was refused since the last call. */
MUST_CHECK bool refusals_audit(struct refusals *refusals, struct error *err);
/* Audits, queues each host that a person has not denied before if `offer`, and warns. */
void refusals_finish(struct refusals *refusals, bool offer);
void refusals_free(struct refusals *refusals);

#endif
