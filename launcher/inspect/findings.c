#include "launcher/inspect/findings.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

void findings_add(struct findings *findings, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *what = xvasprintf(format, arguments);
    va_end(arguments);
    *APPEND(findings->items, findings->count) = (struct finding){xstrdup(path), what};
}

void findings_merge(struct findings *findings, struct findings *more, const char *place)
{
    for (size_t i = 0; i < more->count && i < FINDINGS_OF_A_KIND; i++)
        findings_add(findings, more->items[i].path, "%s", more->items[i].what);
    if (more->count > FINDINGS_OF_A_KIND)
        findings_add(findings, place, "has %zu more such changes",
                     more->count - FINDINGS_OF_A_KIND);
    findings_free(more);
}

static bool is_repeat(const struct findings *findings, const struct finding *finding)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (strcmp(findings->items[i].path, finding->path) == 0 &&
            strcmp(findings->items[i].what, finding->what) == 0)
            return true;
    }
    return false;
}

void findings_limit(struct findings *findings, const char *place)
{
    struct findings kept = {0};
    size_t i = 0;

    for (; i < findings->count && kept.count < FINDINGS_LIMIT; i++) {
        if (!is_repeat(&kept, &findings->items[i]))
            findings_add(&kept, findings->items[i].path, "%s", findings->items[i].what);
    }
    if (i < findings->count)
        findings_add(&kept, place, "and the write slots have %zu more changes",
                     findings->count - i);
    findings_free(findings);
    *findings = kept;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].path);
        free(findings->items[i].what);
    }
    free(findings->items);
    *findings = (struct findings){0};
}
