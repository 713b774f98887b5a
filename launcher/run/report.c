#include "launcher/run/report.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/inspect/inspect.h"
#include "schema/store/events.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const char *describe_entry(char kind, bool checked)
{
    if (kind == GUARD_WRITTEN)
        return "was written while its protection was being renewed; check that the content is "
               "yours";
    if (kind == GUARD_LINK_CHANGED)
        return "has a hard link, which cannot be protected, and was changed";
    if (kind == GUARD_AT_RISK && !checked)
        return "was not checked, since the sandbox was killed while the run could have changed it";
    return NULL;
}

static void read_guard_log(const struct run_state *state, struct findings *findings)
{
    AUTO(buffer_free) struct buffer log = {0};
    const int fd = state->directory.guard_log;

    if (lseek(fd, 0, SEEK_SET) != 0 || !read_all(fd, SIZE_MAX, &log))
        findings_add(findings, state->run.workspace,
                     "was not checked for changes to protected files");
    const char *end = buffer_text(&log) + log.length;
    const bool checked =
        log.length >= 2 && end[-2] == GUARDS_CHECKED && (log.length == 2 || end[-3] == '\0');
    FOR_EACH_ENTRY(entry, &log)
    {
        const char *what = describe_entry(entry[0], checked);
        if (what != NULL && path_is_clean(entry + 1))
            findings_add(findings, entry + 1, "%s", what);
    }
}

/* Only a linked worktree needs this file, and it is only watched beside a reftable or on landlock.
 */
static void disarm_commondir(const struct rule *rule, int64_t started, struct findings *findings)
{
    AUTO_FREE char *git_dir = path_parent(rule->path);
    AUTO_FREE char *aside = xasprintf("commondir.%" PRId64, started);
    AUTO(buffer_free) struct buffer text = {0};

    /* One that names its own directory is the placeholder of a run on another backend. */
    if (read_file_nofollow(AT_FDCWD, rule->path, strlen("./\n"), &text)
            ? strcmp(buffer_text(&text), "./\n") == 0
            : errno == ENOENT)
        return;
    AUTO_CLOSE int directory = open_directory_nofollow(AT_FDCWD, git_dir);
    const bool moved = directory >= 0 && renameat(directory, "commondir", directory, aside) == 0;
    findings_add(findings, rule->path, "led git to another config and other hooks: %s%s",
                 moved ? "it was renamed to " : "remove it before you run git here",
                 moved ? aside : "");
}

/* NULL if it is the directory that the run had. */
static const char *why_unreachable(const struct run *run)
{
    AUTO_CLOSE int fd = open_directory_nofollow(AT_FDCWD, run->workspace);
    AUTO_FREE char *identity = fd >= 0 ? directory_identity(fd) : NULL;

    if (identity == NULL)
        return strerror(errno);
    return strcmp(identity, run->identity) == 0 ? NULL : "another directory has taken its place";
}

static void find_changes(const struct run_state *state, struct findings *findings)
{
    const struct plan *plan = state->launch.plan;
    struct error err = {0};

    read_guard_log(state, findings);
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->kind == RULE_WATCH && rule->source == SOURCE_GIT && rule->type == PATH_MISSING &&
            strcmp(path_name(rule->path), "commondir") == 0 &&
            plan_decide(plan, rule->path).access == ACCESS_WRITE)
            disarm_commondir(rule, state->baseline.started, findings);
    }
    if (!inspect_changes(plan, &state->baseline, findings, &err))
        findings_add(findings, plan->workspace, "was not checked for changes: %s", err.cause);
}

void report_changes(const struct run_state *state)
{
    const struct run *run = &state->run;
    const char *problem =
        state->has_baseline ? why_unreachable(run) : "the run left no record of how it was before";
    AUTO(findings_free) struct findings findings = {0};
    json_auto_t *details = json_array();
    struct error err = {0};

    if (problem != NULL)
        findings_add(&findings, run->workspace, "was not checked for changes: %s", problem);
    if (state->has_baseline)
        find_changes(state, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        const char *relative = path_beneath(finding->path, run->workspace);
        /* In a workspace that is gone, everything would count as changed. */
        if (problem != NULL && relative != NULL && relative[0] != '\0')
            continue;
        json_t *detail = json_object();
        warning("%s %s", relative != NULL && relative[0] != '\0' ? relative : finding->path,
                finding->what);
        json_put(detail, "path", json_from_text(finding->path));
        json_put(detail, "what", json_from_text(finding->what));
        json_push(details, detail);
    }
    if (findings.count > 0 && !events_record(state->setup->store, "file.changed", run->workspace,
                                             run->id, details, &err)) {
        error_prefix(&err, "these changes are not in the audit trail");
        (void)error_report(&err);
    }
}
