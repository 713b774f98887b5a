/* Failures travel up as values; only a command's top level prints them. */
#ifndef WICKET_COMMON_ERROR_H
#define WICKET_COMMON_ERROR_H

#include "common/base.h"

/* Start from {0}. Both texts are one line, and may hold untrusted bytes until printed. */
struct error {
    char cause[1024];
    char advice[1024];
    int number; /* errno, where a system call was the cause; else 0 */
};

void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, followed by ": " and the text of errno. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Names the next step for the cause already set. */
void error_advise(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the cause already set. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool failed(void)
{
    return false;
}

/* For `return FAIL(err, ...)` in a function that returns true on success. */
#define FAIL(...) (error_set(__VA_ARGS__), failed())
#define FAIL_ERRNO(...) (error_set_errno(__VA_ARGS__), failed())
#define ADVISE(...) (error_advise(__VA_ARGS__), failed())

/* Prints "wicket: TEXT" on stderr as one line, escaped as by text_safe(). */
void warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints the cause and the advice as warnings, and returns STATUS_FAILED. */
int error_report(const struct error *err);

#endif
