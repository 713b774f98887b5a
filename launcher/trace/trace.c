#include "launcher/trace/trace.h"

#include "broker/queue_refusals.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/trace/findings.h"
#include "launcher/trace/observe.h"
#include "schema/store/events.h"
#include "schema/store/submit.h"

#include <inttypes.h>

/* Of paths that are listed, audited by name and offered. The rest are counted. */
enum { NAMED_LIMIT = 20 };

static void observe(const struct launch *launch, const char *path, enum use use, bool follow)
{
    if (path != NULL)
        trace_observe(launch, path, use, follow);
    else
        launch->attempts->unreadable++;
}

bool trace_begin(struct launch *launch, int private_directory, struct error *err)
{
    launch->observe = observe;
    launch->attempts = attempts_create(private_directory);
    return launch->attempts != NULL || FAIL_ERRNO(err, "cannot make the table for --trace");
}

static enum kind kind_of(const struct refused_path *item)
{
    if (item->is_socket)
        return KIND_SOCKET;
    return item->access == ACCESS_WRITE ? KIND_WRITE : KIND_READ;
}

static size_t named_count(const struct refused_paths *found)
{
    return found->count < NAMED_LIMIT ? found->count : NAMED_LIMIT;
}

static char *describe_tries(const struct refused_path *item)
{
    if (item->paths > 1)
        return xasprintf("%" PRId64 " tries at %" PRId64 " paths", item->count, item->paths);
    return xasprintf("%" PRId64 " %s", item->count, item->count == 1 ? "try" : "tries");
}

static char *describe_objection(const struct plan *plan, const struct refused_path *item)
{
    const struct rule *rule = refusing_rule(plan, item->path, item->access);

    if (item->objection == OBJECTION_RESERVED)
        return xstrdup("; not offered: it is wicket's own");
    if (rule != NULL)
        return xasprintf("; not offered: %s, %s", rule->kind == RULE_DENY ? "denied" : "protected",
                         rule->origin);
    if (item->objection == OBJECTION_BROAD)
        return xstrdup("; not offered: too broad");
    return xstrdup(item->objection == OBJECTION_NAME ? "; not offered: its name is not UTF-8" : "");
}

static void list(const struct launch *launch, const struct refused_paths *found)
{
    warning("trace: %s", found->count > 0 ? "these exist outside and were refused"
                                          : "nothing that exists outside was seen to be refused");
    for (size_t i = 0; i < named_count(found); i++) {
        const struct refused_path *item = &found->items[i];
        /* Quoted where needed, so that a name cannot pass for the words around it. */
        AUTO_FREE char *word = text_shell_word(item->path);
        AUTO_FREE char *tries = describe_tries(item);
        AUTO_FREE char *objection = describe_objection(launch->plan, item);
        warning("  %-6s %s (%s%s)", kind_name(kind_of(item)), word, tries, objection);
    }
    if (found->count > NAMED_LIMIT)
        warning("  and %zu more", found->count - NAMED_LIMIT);
    if (found->unexamined > 0)
        warning("trace: the list is incomplete: the run tried too many paths, and %" PRId64
                " tries were not examined",
                found->unexamined);
    if (launch->attempts->unreadable > 0)
        warning("trace: the list may be incomplete: a process forbade inspection, so its paths "
                "could not be read");
}

static json_t *to_json(const struct refused_path *item)
{
    json_t *detail = json_object();

    json_put(detail, "path", json_from_text(item->path));
    if (item->path != NULL)
        json_put(detail, "kind", json_from_text(kind_name(kind_of(item))));
    json_put(detail, "count", json_integer(item->count));
    json_put(detail, "paths", json_integer(item->paths));
    return detail;
}

static bool audit(const struct refused_paths *found, struct store *store, const struct run *run,
                  struct error *err)
{
    json_auto_t *details = json_array();
    struct refused_path others = {0};

    for (size_t i = 0; i < named_count(found); i++)
        json_push(details, to_json(&found->items[i]));
    for (size_t i = NAMED_LIMIT; i < found->count; i++) {
        others.count += found->items[i].count;
        others.paths += found->items[i].paths;
    }
    if (others.count > 0 || found->unexamined > 0) {
        json_t *rest = to_json(&others);
        json_put(rest, "unexamined", json_integer(found->unexamined));
        json_push(details, rest);
    }
    return json_array_size(details) == 0 ||
           events_record(store, "path.denied", run->workspace, run->id, details, err);
}

static bool queue(const struct refused_paths *found, struct store *store, const struct run *run,
                  struct error *err)
{
    struct refusal_queue refusal_queue;
    bool queued = refusal_queue_begin(&refusal_queue, store, run, true, err);

    for (size_t i = 0; queued && i < named_count(found); i++) {
        const struct refused_path *item = &found->items[i];
        AUTO_FREE char *tries = describe_tries(item);
        AUTO_FREE char *reason = xasprintf("--trace saw %s refused", tries);
        if (item->objection == OBJECTION_NONE)
            queued = refusal_queue_add(&refusal_queue, kind_of(item), item->path, reason, err);
    }
    /* Else the id of its next request would tell a run how many of its guesses exist. */
    return requests_skip_ids(store, NAMED_LIMIT - refusal_queue.added, err) && queued;
}

void trace_report(const struct launch *launch, struct store *store, const struct run *run,
                  bool offer)
{
    AUTO(refused_paths_free) struct refused_paths found;
    struct error err = {0};

    refused_paths_find(launch, &found);
    list(launch, &found);
    if (!audit(&found, store, run, &err) || (offer && !queue(&found, store, run, &err)))
        (void)error_report(&err);
}
