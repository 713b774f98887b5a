/*
 * Reads the part of SBPL that wicket writes, and decides as Seatbelt is reported to. It checks our
 * reading of those reports, not Apple's compiler. It needs no cmocka.
 */
#ifndef WICKET_TESTS_SUPPORT_SBPL_EVALUATOR_H
#define WICKET_TESTS_SUPPORT_SBPL_EVALUATOR_H

#include "common/error.h"
#include "common/strings.h"

struct policy;

/* Under both, the last matching rule wins among equals. */
enum precedence {
    SPECIFIC_FIRST, /* a rule on one operation beats any rule on its wildcard */
    ORDER_ONLY,
};

/* What a process tries. Members that do not apply are NULL. */
struct attempt {
    const char *operation;
    const char *path;
    const char *name;      /* of a service, sysctl, target, domain or command number */
    const char *extension; /* that the process holds */
    const char *side;      /* "local" or "remote" */
    const char *protocol;  /* "tcp", "udp" or "unix-socket" */
    const char *address;   /* HOST:PORT */
};

/* NULL for bad syntax, an unknown name, or a parameter that is undefined, empty or given twice. */
struct policy *policy_compile(const char *text, const struct strings *parameters,
                              struct error *err);
/* For AUTO(). */
void policy_free(struct policy **policy);
bool policy_allows(const struct policy *policy, enum precedence precedence,
                   const struct attempt *attempt);

#endif
