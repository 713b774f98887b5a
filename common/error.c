#include "common/error.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Keeps both ends of a text that is too long, since the reason tends to come last. */
static void copy_shortened(char *copy, size_t size, const char *text)
{
    const size_t length = strlen(text);
    const size_t half = (size - sizeof "...") / 2;

    if (length < size)
        memcpy(copy, text, length + 1);
    else
        (void)snprintf(copy, size, "%.*s...%s", (int)half, text, text + length - half);
}

void error_set(struct error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    copy_shortened(err->cause, sizeof err->cause, cause);
    err->advice[0] = '\0';
    err->number = 0;
}

void error_set_errno(struct error *err, const char *format, ...)
{
    const int number = errno;
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *step = xvasprintf(format, arguments);
    va_end(arguments);
    error_set(err, "%s: %s", step, strerror(number));
    err->number = number;
    errno = number;
}

void error_advise(struct error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *advice = xvasprintf(format, arguments);
    va_end(arguments);
    copy_shortened(err->advice, sizeof err->advice, advice);
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *context = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *cause = xasprintf("%s: %s", context, err->cause);
    copy_shortened(err->cause, sizeof err->cause, cause);
}

void warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = text_safe(text);
    /* Results first, so that the two streams keep their order in one file. */
    (void)fflush(stdout);
    (void)fprintf(stderr, "wicket: %s\n", safe);
}

int error_report(const struct error *err)
{
    warning("%s", err->cause);
    if (err->advice[0] != '\0')
        warning("%s", err->advice);
    return STATUS_FAILED;
}
