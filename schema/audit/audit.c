#include "schema/audit/audit.h"

#include <stdarg.h>

void audit_fail(struct audit_result *result, int64_t seq, const char *format, ...)
{
    va_list arguments;

    if (*result->problem && (seq == 0 || (result->bad_seq != 0 && result->bad_seq <= seq)))
        return;
    result->bad_seq = seq;
    va_start(arguments, format);
    (void)vsnprintf(result->problem, sizeof result->problem, format, arguments);
    va_end(arguments);
}
