/*
 * In SBPL the last matching rule wins, except that a rule on one operation beats a later rule on
 * its wildcard. So regions come shallowest first and all name the same operations, and rules on
 * single operations come after them, where both ways of deciding agree.
 */
#include "launcher/sandbox/seatbelt/sbpl_files.h"

#include "common/path.h"
#include "launcher/sandbox/seatbelt/ancestors.h"

#include <string.h>

/* A clone shows a file's content, and a hard link gives it a second name to be written by. */
#define READING "file-read* file-test-existence file-map-executable file-clone process-exec"
#define WRITING "file-write* file-link"

/* Apple's compiler limits the size of one rule. */
enum { FILTERS_PER_RULE = 48 };

void sbpl_add_literal(struct sbpl *sbpl, const char *kind, size_t number, const char *path)
{
    strings_adopt(&sbpl->parameters, xasprintf("%s_%zu=%s", kind, number, path));
    buffer_printf(&sbpl->text, "  (literal (param \"%s_%zu\"))\n", kind, number);
}

static bool is_path(const char *path, const char *wanted)
{
    return wanted != NULL && strcmp(path, wanted) == 0;
}

static char *parameter_name(const struct plan *plan, const char *path, size_t index)
{
    if (is_path(path, plan->workspace))
        return xstrdup("WORKSPACE");
    if (is_path(path, plan->private_home))
        return xstrdup("STATE");
    if (is_path(path, plan->temp))
        return xstrdup("TEMP");
    if (is_path(path, plan->run_directory))
        return xstrdup("RUN_DIR");
    for (size_t i = 0; i < plan->slot_count; i++) {
        if (plan->slots[i].problem == NULL && is_path(path, plan->slots[i].target))
            return xasprintf("SLOT_%zu", i + 1);
    }
    return xasprintf("PATH_%zu", index + 1);
}

/* An origin holds a file's name, which must not end the comment. */
static void add_label(struct buffer *text, const struct rule *rule)
{
    buffer_add_text(text, " ; ");
    for (const char *at = rule->origin; at != NULL && *at != '\0'; at++)
        buffer_add(text, *at >= ' ' && *at <= '~' ? at : "?", 1);
    buffer_add_text(text, rule->compat ? ", compat\n" : "\n");
}

static const char *rule_head(const struct region *region)
{
    if (region->access == ACCESS_WRITE)
        return "allow " READING " " WRITING;
    if (region->access == ACCESS_NONE)
        return "deny " READING " " WRITING;
    return region->outer == ACCESS_WRITE ? "deny " WRITING : "allow " READING;
}

static void add_region_filter(const struct region *region, const char *name, struct buffer *text)
{
    buffer_printf(text, "  (subpath (param \"%s\"))", name);
    /* By one report, `subpath` alone lets the path itself be created. */
    if (region->outer == ACCESS_WRITE)
        buffer_printf(text, " (literal (param \"%s\"))", name);
    add_label(text, region->rule);
}

static void add_file_rules(const struct regions *regions, const struct strings *names,
                           struct buffer *text)
{
    buffer_add_text(text, "\n;; Files: the plan's paths, each after those that hold it\n");
    for (size_t i = 0; i < regions->count;) {
        const char *head = rule_head(&regions->items[i]);
        const size_t end = i + FILTERS_PER_RULE;
        buffer_printf(text, "(%s\n", head);
        for (; i < regions->count && i < end && strcmp(rule_head(&regions->items[i]), head) == 0;
             i++)
            add_region_filter(&regions->items[i], names->items[i], text);
        buffer_add_text(text, ")\n");
    }
}

/* File rules have no say in connecting to a socket, so hidden places are denied again. */
static void add_socket_rules(const struct regions *regions, const struct strings *names,
                             struct buffer *text)
{
    const char *writable = NULL;

    buffer_add_text(text, "\n;; Unix sockets: where the run may write\n");
    for (size_t i = 0; i < regions->count; i++) {
        const struct region *region = &regions->items[i];
        const bool is_inner = writable != NULL && path_within(region->rule->path, writable);
        if (region->access == ACCESS_READ || (region->access == ACCESS_NONE && !is_inner))
            continue;
        if (!is_inner)
            writable = region->rule->path;
        const char *action = region->access == ACCESS_WRITE ? "allow" : "deny";
        buffer_printf(text,
                      "(%s network-bind network-inbound (local unix-socket (subpath (param "
                      "\"%s\"))))\n"
                      "(%s network-outbound (remote unix-socket (subpath (param \"%s\"))))\n",
                      action, names->items[i], action, names->items[i]);
    }
}

static void add_empty_slots(const struct plan *plan, struct sbpl *sbpl)
{
    for (size_t i = 0; i < plan->slot_count; i++) {
        if (plan->slots[i].problem == NULL || !kind_has_path(plan->slots[i].kind))
            continue;
        buffer_add_text(&sbpl->text, "\n;; A slot that stays empty\n(allow file-read*\n");
        sbpl_add_literal(sbpl, "SLOT", i + 1, SBPL_NOWHERE);
        buffer_add_text(&sbpl->text, ")\n");
    }
}

void sbpl_add_regions(const struct launch *launch, struct sbpl *sbpl)
{
    AUTO(strings_free) struct strings names = {0};

    for (size_t i = 0; i < launch->regions.count; i++) {
        const char *path = launch->regions.items[i].rule->path;
        strings_adopt(&names, parameter_name(launch->plan, path, i));
        strings_adopt(&sbpl->parameters, xasprintf("%s=%s", names.items[i], path));
    }
    add_empty_slots(launch->plan, sbpl);
    add_file_rules(&launch->regions, &names, &sbpl->text);
    add_socket_rules(&launch->regions, &names, &sbpl->text);
}

/* Nothing for an empty list: a rule with no filter would match every path. */
static void add_literal_rules(struct sbpl *sbpl, const char *head, const char *kind,
                              const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (i % FILTERS_PER_RULE == 0)
            buffer_printf(&sbpl->text, "(%s\n", head);
        sbpl_add_literal(sbpl, kind, i + 1, paths->items[i]);
        if ((i + 1) % FILTERS_PER_RULE == 0 || i + 1 == paths->count)
            buffer_add_text(&sbpl->text, ")\n");
    }
}

void sbpl_add_ancestors(const struct launch *launch, struct sbpl *sbpl)
{
    AUTO(strings_free) struct strings passed = {0};
    AUTO(strings_free) struct strings pinned = {0};

    ancestors_passed(launch, &passed);
    buffer_add_text(&sbpl->text, "\n;; The way to what is allowed: seen, and not listed\n");
    add_literal_rules(sbpl, "allow file-read-metadata file-test-existence", "WAY", &passed);

    ancestors_pinned(launch, &pinned);
    buffer_add_text(&sbpl->text, "\n;; What holds a protected path is never moved or replaced\n");
    add_literal_rules(sbpl, "deny file-write-unlink file-write-create", "PIN", &pinned);
}
