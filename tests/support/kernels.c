#include "tests/support/kernels.h"

static void use_test_build(struct world *world)
{
    const char *path = environment_get(&world->environment, "PATH");

    assert_ok(shell(world, "mkdir -p \"$ROOT/older\" && ln -sf "
                           "\"$(command -v wicket-on-older-kernel)\" \"$ROOT/older/wicket\""));
    environment_set(&world->environment, "PATH",
                    world_text(world, "%s/older:%s", world->root, path));
}

void world_cap_abi(struct world *world, int abi)
{
    use_test_build(world);
    environment_set(&world->environment, "WICKET_TEST_ABI", world_text(world, "%d", abi));
}

void world_contain(struct world *world)
{
    use_test_build(world);
    environment_set(&world->environment, "WICKET_TEST_CONTAINER", "1");
}

int setup_on_older_kernel(void **state)
{
    const int status = world_setup(state);

    world_cap_abi(*state, 2);
    world_contain(*state);
    return status;
}

int setup_on_middle_kernel(void **state)
{
    const int status = world_setup(state);

    world_cap_abi(*state, 4);
    return status;
}
