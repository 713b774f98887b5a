/* Linked into every program of `make coverage`. */
#include <stdlib.h>

/* A confined process cannot write its counts, and gcov's complaint would spoil a test's output. */
__attribute__((destructor)) static void silence_gcov(void)
{
    (void)setenv("GCOV_ERROR_FILE", "/dev/null", 1);
}
