/* Linked into every program of `make coverage`. */
#include <stdio.h>

/*
 * Runs just before gcov saves its counts. A confined process, or another user's, cannot save them,
 * and the complaint would spoil a test's output. A failure leaves stderr closed, which does as
 * well.
 */
__attribute__((destructor)) static void silence_gcov(void)
{
    const FILE *nowhere = freopen("/dev/null", "w", stderr);

    (void)nowhere;
}
