#include "launcher/network/refusals.h"

#include "broker/exchange.h"
#include "broker/queue_refusals.h"
#include "common/clock.h"
#include "common/file.h"
#include "schema/audit/history.h"
#include "schema/store/events.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_HOSTS 5

/* NULL unless the host is one that host_parse() could have given for a connection. */
static char *format_if_valid(const struct host *host)
{
    if (memchr(host->name, '\0', sizeof host->name) == NULL || host->port == 0 ||
        host_is_wildcard(host))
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
    AUTO_FREE char *host = format_if_valid(&report->host);
    AUTO_FREE char *wanted = format_if_valid(&report->wanted);
    if (host == NULL || wanted == NULL)
        return false;
    find_or_add(refusals, host, wanted)->count++;
    return true;
}

static json_t *to_json(const struct refusal *refusal, int64_t count)
{
    json_t *object = json_object();
    json_put(object, "host", json_from_text(refusal->host));
    json_put(object, "count", json_integer(count));
    if (refusal->resolved_from != NULL)
        json_put(object, "resolved_from", json_from_text(refusal->resolved_from));
    return object;
}

bool refusals_publish(const struct refusals *refusals, struct error *err)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < refusals->count; i++)
        json_push(list, to_json(&refusals->named[i], refusals->named[i].count));
    AUTO_FREE char *text = json_dumps(list, JSON_COMPACT);
    AUTO_CLOSE int directory = open(refusals->run_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (text == NULL || directory < 0 ||
        !replace_file_at(directory, RUN_REFUSED_FILE, text, strlen(text), 0600))
        return FAIL_ERRNO(err, "cannot write the list of refused hosts in %s",
                          refusals->run_directory);
    return true;
}

static bool read_published(struct refusals *refusals, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_REFUSED_FILE, refusals->run_directory);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || FAIL_ERRNO(err, "cannot read %s", path);
    json_auto_t *list = json_loadfd(fd, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *host = json_text_at(entry, "host");
        const char *wanted = json_text_at(entry, "resolved_from");
        if (host != NULL)
            find_or_add(refusals, host, wanted != NULL ? wanted : host)->count =
                json_number_at(entry, "count");
    }
    return json_is_array(list) || FAIL(err, "the list of refused hosts in %s is damaged", path);
}

static void count_audited(void *context, const json_t *line)
{
    struct refusals *refusals = context;
    const char *run = json_text_at(line, "run");
    const char *host = json_text_at(line, "host");
    if (run == NULL || host == NULL || strcmp(run, refusals->run->id) != 0 ||
        strcmp(json_text_at(line, "event"), "net.denied") != 0)
        return;
    struct refusal *refusal = find_or_add(refusals, host, host);
    refusal->audited += json_number_at(line, "count");
}

bool refusals_load(struct refusals *refusals, struct error *err)
{
    /* From a day before the start, in case the clock was set back during the run. */
    const struct history_filter filter = {.since = refusals->run->started_at - DAY,
                                          .workspace = refusals->run->workspace};
    int64_t position = 0;
    return read_published(refusals, err) &&
           (refusals->count == 0 ||
            history_read(refusals->store, &filter, &position, count_audited, refusals, err));
}

static void add_unaudited(json_t *details, const struct refusal *refusal)
{
    if (refusal->count > refusal->audited)
        json_push(details, to_json(refusal, refusal->count - refusal->audited));
}

bool refusals_audit(struct refusals *refusals, struct error *err)
{
    json_auto_t *details = json_array();
    for (size_t i = 0; i < refusals->count; i++)
        add_unaudited(details, &refusals->named[i]);
    add_unaudited(details, &refusals->others);
    if (json_array_size(details) == 0)
        return true;
    const struct run *run = refusals->run;
    if (!events_record(refusals->store, "net.denied", run->workspace, run->id, details, err))
        return false;
    for (size_t i = 0; i < refusals->count; i++)
        refusals->named[i].audited = refusals->named[i].count;
    refusals->others.audited = refusals->others.count;
    return true;
}

static char *reason_for(const struct refusal *refusal)
{
    const char *plural = refusal->count == 1 ? "" : "s";
    if (refusal->resolved_from != NULL)
        return xasprintf("the proxy refused %" PRId64 " connection%s; %s leads to this address",
                         refusal->count, plural, refusal->resolved_from);
    return xasprintf("the proxy refused %" PRId64 " connection%s", refusal->count, plural);
}

static bool queue_for_review(const struct refusals *refusals, struct error *err)
{
    struct refusal_queue refusal_queue;
    if (!refusal_queue_begin(&refusal_queue, refusals->store, refusals->run, false, err))
        return false;
    for (size_t i = 0; i < refusals->count; i++) {
        AUTO_FREE char *reason = reason_for(&refusals->named[i]);
        if (!refusal_queue_add(&refusal_queue, KIND_HOST, refusals->named[i].host, reason, err))
            return false;
    }
    return true;
}

static void warn_of_hosts(const struct refusals *refusals)
{
    AUTO(buffer_free) struct buffer hosts = {0};
    for (size_t i = 0; i < refusals->count && i < SHOWN_HOSTS; i++) {
        const struct refusal *refusal = &refusals->named[i];
        buffer_printf(&hosts, "%s%s", i > 0 ? ", " : "", refusal->host);
        if (refusal->resolved_from != NULL)
            buffer_printf(&hosts, " (the address of %s)", refusal->resolved_from);
    }
    warning("refused connections to %s%s", buffer_text(&hosts),
            refusals->count > SHOWN_HOSTS ? " and more; see `wicket log`" : "");
}

void refusals_finish(struct refusals *refusals, bool offer)
{
    struct error err = {0};
    if (refusals->count == 0)
        return;
    const bool recorded =
        refusals_audit(refusals, &err) && (!offer || queue_for_review(refusals, &err));
    warn_of_hosts(refusals);
    if (!recorded)
        (void)error_report(&err);
}

void refusals_free(struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++) {
        free(refusals->named[i].host);
        free(refusals->named[i].resolved_from);
    }
    *refusals = (struct refusals){0};
}
