/* Allocation that ends the process rather than fail, and resources tied to a scope. */
#ifndef WICKET_COMMON_MEMORY_H
#define WICKET_COMMON_MEMORY_H

#include "common/base.h"

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Calls `release(&variable)` when the variable's scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_indirect)
#define AUTO_CLOSE AUTO(close_indirect)

void free_indirect(void *address_of_pointer);
/* Closes *fd unless it is negative, sets it to -1, and keeps errno. */
void close_indirect(int *fd);
/* Hand a resource out of its scope. */
void *take_pointer(void *address_of_pointer);
int take_fd(int *fd);

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *block, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrdup_or_null(const char *text);
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;

/* Makes room for one zeroed item after the first `count`, in an array grown only by this. */
void *xgrow(void *items, size_t count, size_t size) NEVER_NULL;
/* Yields a pointer to a new, zeroed last item. Pointers to earlier items become stale. */
#define APPEND(items, count) ((items) = xgrow(items, count, sizeof *(items)), &(items)[(count)++])

#endif
