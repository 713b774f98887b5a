#include "launcher/seatbelt/spelling.h"

#include "common/memory.h"
#include "common/path.h"

#include <stdlib.h>
#include <string.h>

#define DATA_VOLUME "/System/Volumes/Data"

/* On macOS realpath() gives each name as the disk has it. What is missing stays as it is. */
static char *disk_spelling(const struct rule *rule)
{
    const bool keeps_name = rule->type == PATH_LINK || rule->type == PATH_MISSING;
    AUTO_FREE char *known = keeps_name ? path_parent(rule->path) : xstrdup(rule->path);
    AUTO_FREE char *real = NULL;

    while ((real = realpath(known, NULL)) == NULL && strcmp(known, "/") != 0) {
        char *parent = path_parent(known);
        free(known);
        known = parent;
    }
    const char *rest = path_beneath(rule->path, known);
    AUTO_FREE char *whole = path_clean(real != NULL ? real : known, *rest != '\0' ? rest : ".");
    const char *on_volume = path_beneath(whole, DATA_VOLUME);
    return on_volume != NULL ? xasprintf("/%s", on_volume) : take_pointer(&whole);
}

/* Right after the original, since order decides. */
static void repeat_rule(struct plan *plan, size_t index, const char *path)
{
    (void)APPEND(plan->rules, plan->rule_count);
    struct rule *rule = &plan->rules[index];
    memmove(rule + 1, rule, (plan->rule_count - index - 1) * sizeof *rule);
    rule[1].path = xstrdup(path);
    rule[1].origin = xstrdup_or_null(rule->origin);
    rule[1].disguise = xstrdup_or_null(rule->disguise);
}

bool spelling_settle(struct plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->rule_count; i++) {
        const struct rule *rule = &plan->rules[i];
        if (rule->kind == RULE_WATCH)
            continue;
        AUTO_FREE char *path = disk_spelling(rule);
        if (strcmp(path, rule->path) == 0)
            continue;
        if (rule_allows(rule->kind)) {
            error_set(err, "%s: the disk spells %s as %s", rule->origin, rule->path, path);
            return ADVISE(err, "name it as the disk does; if it is a grant, revoke it first");
        }
        repeat_rule(plan, i++, path);
    }
    return true;
}
