#include "launcher/network/refusals.h"

#include "broker/exchange.h"
#include "broker/queue_refusals.h"
#include "common/file.h"
#include "schema/store/events.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_HOSTS 5

/* NULL unless the host is one that host_parse() could have given for a connection. */
static char *checked_spelling(const struct host *host)
{
    if (!memchr(host->name, '\0', sizeof host->name) || host->port == 0 || host_is_wildcard(host))
        return NULL;
    AUTO_FREE char *text = host_format(host);
    struct host parsed;
    struct error err = {0};
    return host_parse(text, &parsed, &err) ? host_format(&parsed) : NULL;
}

static struct refusal *find_or_add(struct refusals *refusals, const char *host, const char *wanted)
{
    for (size_t i = 0; i < refusals->count; i++)
        if (strcmp(refusals->named[i].host, host) == 0)
            return &refusals->named[i];
    if (refusals->count == REFUSED_HOST_LIMIT)
        return &refusals->others;
    struct refusal *added = &refusals->named[refusals->count++];
    added->host = xstrdup(host);
    added->resolved_from = strcmp(host, wanted) != 0 ? xstrdup(wanted) : NULL;
    return added;
}

bool refusals_add(struct refusals *refusals, const struct proxy_report *report)
{
    AUTO_FREE char *host = checked_spelling(&report->host);
    AUTO_FREE char *wanted = checked_spelling(&report->wanted);
    if (!host || !wanted)
        return false;
    find_or_add(refusals, host, wanted)->count++;
    return true;
}

static json_t *to_json(const struct refusal *refusal, int64_t count)
{
    json_t *object = json_object();
    json_put(object, "host", json_from_text(refusal->host));
    json_put(object, "count", json_integer(count));
    if (refusal->resolved_from)
        json_put(object, "resolved_from", json_from_text(refusal->resolved_from));
    return object;
}

bool refusals_publish(const struct refusals *refusals, const char *run_directory, struct error *err)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < refusals->count; i++)
        json_push(list, to_json(&refusals->named[i], refusals->named[i].count));
    AUTO_FREE char *text = json_dumps(list, JSON_COMPACT);
    AUTO_CLOSE int directory = open(run_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!text || directory < 0 ||
        !replace_file_at(directory, RUN_REFUSED_FILE, text, strlen(text), 0600))
        return FAIL_ERRNO(err, "cannot write the list of refused hosts in %s", run_directory);
    return true;
}

static void add_unaudited(json_t *details, const struct refusal *refusal)
{
    if (refusal->count > refusal->audited)
        json_push(details, to_json(refusal, refusal->count - refusal->audited));
}

bool refusals_audit(struct refusals *refusals, struct store *store, const struct run *run,
                    struct error *err)
{
    json_auto_t *details = json_array();
    for (size_t i = 0; i < refusals->count; i++)
        add_unaudited(details, &refusals->named[i]);
    add_unaudited(details, &refusals->others);
    if (json_array_size(details) == 0)
        return true;
    if (!events_record(store, "net.denied", run->workspace, run->id, details, err))
        return false;
    for (size_t i = 0; i < refusals->count; i++)
        refusals->named[i].audited = refusals->named[i].count;
    refusals->others.audited = refusals->others.count;
    return true;
}

static char *reason_for(const struct refusal *refusal)
{
    const char *plural = refusal->count == 1 ? "" : "s";
    if (refusal->resolved_from)
        return xasprintf("the proxy refused %" PRId64 " connection%s; %s leads to this address",
                         refusal->count, plural, refusal->resolved_from);
    return xasprintf("the proxy refused %" PRId64 " connection%s", refusal->count, plural);
}

bool refusals_queue(const struct refusals *refusals, struct store *store, const struct run *run,
                    struct error *err)
{
    struct refusal_queue refusal_queue;
    if (refusals->count > 0 && !refusal_queue_begin(&refusal_queue, store, run, false, err))
        return false;
    for (size_t i = 0; i < refusals->count; i++) {
        AUTO_FREE char *reason = reason_for(&refusals->named[i]);
        if (!refusal_queue_add(&refusal_queue, KIND_HOST, refusals->named[i].host, reason, err))
            return false;
    }
    return true;
}

void refusals_warn(const struct refusals *refusals)
{
    if (refusals->count == 0)
        return;
    AUTO(buffer_free) struct buffer hosts = {0};
    for (size_t i = 0; i < refusals->count && i < SHOWN_HOSTS; i++) {
        const struct refusal *refusal = &refusals->named[i];
        buffer_printf(&hosts, "%s%s", i > 0 ? ", " : "", refusal->host);
        if (refusal->resolved_from)
            buffer_printf(&hosts, " (the address of %s)", refusal->resolved_from);
    }
    warning("refused connections to %s%s", buffer_text(&hosts),
            refusals->count > SHOWN_HOSTS ? " and more; see `wicket log`" : "");
}

void refusals_free(struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++) {
        free(refusals->named[i].host);
        free(refusals->named[i].resolved_from);
    }
    *refusals = (struct refusals){0};
}
