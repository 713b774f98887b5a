/* Runs a group of tests of the landlock backend on this kernel, and as if on older ones. */
#ifndef WICKET_TESTS_SUPPORT_KERNELS_H
#define WICKET_TESTS_SUPPORT_KERNELS_H

#include "tests/support/world.h"

/* Makes `wicket` in this world see no Landlock ABI above `abi`. */
void world_cap_abi(struct world *world, int abi);
/* Makes it lack the system calls that a default container lacks. */
void world_contain(struct world *world);

int setup_on_older_kernel(void **state);
int setup_on_middle_kernel(void **state);

#define KERNEL_TEST(test, label, setup)                                                            \
    {                                                                                              \
#test label, test, setup, world_teardown, NULL                                             \
    }
/* Twice: as it is, and as Debian 12 in a container. */
#define ON_BOTH_KERNELS(test)                                                                      \
    WORLD_TEST(test), KERNEL_TEST(test, " at ABI 2", setup_on_older_kernel)
/* And as Ubuntu 24.04, which has TCP rules but no scopes. */
#define ON_ALL_KERNELS(test)                                                                       \
    ON_BOTH_KERNELS(test), KERNEL_TEST(test, " at ABI 4", setup_on_middle_kernel)

#endif
