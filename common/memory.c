#include "common/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ends at once: an open transaction rolls back, and a run ends with its supervisor. */
static _Noreturn void out_of_memory(void)
{
    (void)fputs("wicket: out of memory\n", stderr);
    _exit(STATUS_RUN_FAILED);
}

static void *checked(void *block)
{
    if (block == NULL)
        out_of_memory();
    return block;
}

void *take_pointer(void *address_of_pointer)
{
    void **address = address_of_pointer;
    void *pointer = *address;

    *address = NULL;
    return pointer;
}

void free_indirect(void *address_of_pointer)
{
    const int saved = errno;

    free(take_pointer(address_of_pointer));
    errno = saved;
}

int take_fd(int *fd)
{
    const int taken = *fd;

    *fd = -1;
    return taken;
}

void close_indirect(int *fd)
{
    const int saved = errno;

    if (*fd >= 0)
        (void)close(take_fd(fd));
    errno = saved;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count > 0 ? count : 1, size > 0 ? size : 1));
}

void *xreallocarray(void *block, size_t count, size_t size)
{
    if (size > 0 && count > SIZE_MAX / size)
        out_of_memory();
    const size_t bytes = count * size;
    return checked(realloc(block, bytes > 0 ? bytes : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrdup_or_null(const char *text)
{
    return text != NULL ? xstrdup(text) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;

    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return checked(text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void *xgrow(void *items, size_t count, size_t size)
{
    /* The capacity is implied: the next power of two. */
    if (items == NULL || (count & (count - 1)) == 0)
        items = xreallocarray(items, count > 0 ? 2 * count : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
