#include "launcher/inspect/changes.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "launcher/inspect/git.h"
#include "launcher/inspect/watch.h"
#include "schema/store/events.h"

#include <stdlib.h>
#include <string.h>

#define REPORT_LIMIT 200
/* Files are stamped from a clock that lags by up to one tick. */
#define TICK 10
#define NANOSECONDS_PER_MILLISECOND 1000000

struct changes {
    const struct plan *plan;
    int64_t started;
    struct watches *watches;
    struct repositories *repositories;
    struct findings findings;
};

struct changes *changes_begin(const struct plan *plan)
{
    struct changes *changes = xcalloc(1, sizeof *changes);
    changes->plan = plan;
    changes->started = (clock_now() - TICK) * NANOSECONDS_PER_MILLISECOND;
    changes->watches = watches_begin(plan);
    changes->repositories = repositories_begin(plan);
    return changes;
}

void changes_add(struct changes *changes, const char *path, const char *what)
{
    findings_add(&changes->findings, path, "%s", what);
}

/* Rules overlap, as a write slot and the workspace may. */
static bool is_repeat(const struct findings *findings, const struct finding *finding)
{
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].path, finding->path) == 0 &&
            strcmp(findings->items[i].what, finding->what) == 0)
            return true;
    return false;
}

void changes_find(struct changes *changes, const struct launch *launch, struct findings *findings)
{
    struct findings *all = &changes->findings;
    repositories_compare(changes->repositories, launch, changes->started, all);
    watches_compare(changes->watches, changes->started, all);
    size_t i = 0;
    for (; i < all->count && findings->count < REPORT_LIMIT; i++)
        if (!is_repeat(findings, &all->items[i]))
            findings_add(findings, all->items[i].path, "%s", all->items[i].what);
    if (i < all->count)
        findings_add(findings, changes->plan->workspace,
                     "and the write slots have %zu more changes", all->count - i);
    findings_free(all);
}

void changes_report(struct changes *changes, const struct launch *launch, struct store *store,
                    const struct run *run)
{
    AUTO(findings_free) struct findings findings = {0};
    changes_find(changes, launch, &findings);
    if (findings.count == 0)
        return;

    json_auto_t *details = json_array();
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        const char *relative = path_beneath(finding->path, changes->plan->workspace);
        warning("%s %s", relative && relative[0] ? relative : finding->path, finding->what);
        json_t *detail = json_object();
        json_put(detail, "path", json_from_text(finding->path));
        json_put(detail, "what", json_from_text(finding->what));
        json_push(details, detail);
    }
    struct error err = {0};
    if (!events_record(store, "file.changed", run->workspace, run->id, details, &err)) {
        error_prefix(&err, "these changes are not in the audit trail");
        error_report(&err);
    }
}

void changes_free(struct changes **changes)
{
    struct changes *freed = take_pointer(changes);
    if (!freed)
        return;
    watches_free(freed->watches);
    repositories_free(freed->repositories);
    findings_free(&freed->findings);
    free(freed);
}
