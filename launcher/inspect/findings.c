#include "launcher/inspect/findings.h"

#include "common/memory.h"

#include <stdlib.h>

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

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].path);
        free(findings->items[i].what);
    }
    free(findings->items);
    *findings = (struct findings){0};
}
