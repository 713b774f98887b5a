/* What every file may need, and what depends on nothing: function attributes and exit statuses. */
#ifndef WICKET_COMMON_BASE_H
#define WICKET_COMMON_BASE_H

#include <stdbool.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define MUST_CHECK __attribute__((warn_unused_result))

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    /* `run` passes on the command's own status, so it keeps to the top of the range. */
    STATUS_TIME_LIMIT = 124,
    STATUS_RUN_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

#endif
