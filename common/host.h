/* Host names and addresses in one spelling, so that rules and requests compare as text. */
#ifndef WICKET_COMMON_HOST_H
#define WICKET_COMMON_HOST_H

#include "common/error.h"

#include <stdint.h>

struct host {
    /* Lower case with no trailing dot; an address as inet_ntop() writes it; "*.name"; or "*". */
    char name[256];
    uint16_t port; /* 0 where none was given */
};

/* NAME[:PORT], with an IPv6 address in brackets. Wildcards are accepted. */
MUST_CHECK bool host_parse(const char *text, struct host *host, struct error *err);
/* The one spelling of NAME[:PORT]. The caller frees it. */
char *host_format(const struct host *host);
/* Whether `rule` admits `wanted`. A rule without a port admits 443 and 80. */
bool host_matches(const struct host *rule, const struct host *wanted);
/* By the name alone, with no lookup. Private covers all that is not public, loopback included. */
bool host_is_loopback(const struct host *host);
bool host_is_private(const struct host *host);
/* 1 to 65535. */
MUST_CHECK bool port_parse(const char *text, uint16_t *port, struct error *err);

#endif
