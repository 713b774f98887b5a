/*
 * Makes a wicket for tests that sees less of the kernel than there is. WICKET_TEST_ABI caps the
 * Landlock ABI, and WICKET_TEST_CONTAINER takes away the calls that a default container lacks.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { CREATE_RULESET = 444, ASK_VERSION = 1 };

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

/* It reads six arguments however many there are, as syscall() itself does. */
__attribute__((no_sanitize_address)) long __wrap_syscall(long number, ...)
{
    const char *cap = getenv("WICKET_TEST_ABI");
    long word[6];
    va_list arguments;

    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        word[i] = va_arg(arguments, long);
    va_end(arguments);
    if ((number == SYS_pidfd_getfd || number == SYS_clone3) && getenv("WICKET_TEST_CONTAINER")) {
        errno = number == SYS_clone3 ? ENOSYS : EPERM;
        return -1;
    }
    const long result =
        __real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    const bool is_version = number == CREATE_RULESET && (int)word[2] == ASK_VERSION;
    const long most = cap != NULL ? strtol(cap, NULL, 10) : result;
    return is_version && most < result ? most : result;
}
