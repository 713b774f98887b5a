/* packaging/setup, with mocks of the package managers. `make test-fresh` uses the real apt. */
#include "tests/support/world.h"

#define SETUP "PATH=$X $FIXTURES/source/packaging/setup"
#define MISSING "PATH=$X $FIXTURES/source/packaging/missing-packages"

static void mock_program(struct world *world, const char *name, const char *script)
{
    world_write(world, world_text(world, "%s/%s", world->outside, name),
                world_text(world, "#!/bin/sh\n%s\n", script));
    assert_ok(shell(world, "chmod +x $X/%s", name));
}

/* A system for an ordinary user, with no package manager yet. */
static void make_system(struct world *world)
{
    assert_ok(shell(world, "for tool in dirname env grep sed; do "
                           "ln -s \"$(command -v $tool)\" $X; done"));
    mock_program(world, "id", "echo 1000");
    mock_program(world, "sudo", "printf 'sudo '; \"$@\"");
}

#define LACKS_JANSSON "case $* in *jansson*) exit 1 ;; esac"

static void dnf_installs_what_is_missing(void **state)
{
    make_system(*state);
    mock_program(*state, "rpm", LACKS_JANSSON);
    mock_program(*state, "dnf", "echo dnf $*");
    assert_says(assert_ok(shell(*state, SETUP)), "\nsudo dnf install -y jansson-devel\n");
}

static void the_demo_does_without_the_tests_packages(void **state)
{
    make_system(*state);
    mock_program(*state, "rpm", "case $* in *jansson* | *cmocka*) exit 1 ;; esac");
    mock_program(*state, "dnf", "echo dnf $*");
    assert_says(assert_ok(shell(*state, SETUP)), "install -y jansson-devel libcmocka-devel\n");
    assert_says(assert_ok(shell(*state, SETUP " --no-tests")), "install -y jansson-devel\n");
}

static void pacman_installs_what_is_missing(void **state)
{
    make_system(*state);
    mock_program(*state, "pacman", "[ $1 = -T ] || { echo pacman $*; exit; }; " LACKS_JANSSON);
    assert_says(assert_ok(shell(*state, SETUP)), "\nsudo pacman -S --needed --noconfirm jansson\n");
}

static void brew_installs_without_root(void **state)
{
    make_system(*state);
    mock_program(*state, "brew", "[ $1 = list ] || { echo brew $*; exit; }; " LACKS_JANSSON);
    assert_says(assert_ok(shell(*state, SETUP)), "\nbrew install jansson\n");
}

static void apt_is_not_called_when_nothing_is_missing(void **state)
{
    make_system(*state);
    mock_program(*state, "dpkg-query", "echo install ok installed");
    mock_program(*state, "apt-get", "echo apt-get $*");
    assert_prints(shell(*state, SETUP), "");
}

static void apt_installs_although_a_source_is_broken(void **state)
{
    make_system(*state);
    mock_program(*state, "dpkg-query", "echo deinstall ok config-files");
    mock_program(*state, "apt-get", "[ $1 = install ] && echo apt-get $*");
    assert_says(assert_ok(shell(*state, SETUP " fish")), "sudo apt-get install");
    mock_program(*state, "apt-get", "exit 100");
    assert_status(shell(*state, SETUP " fish"), 100);
}

static void what_it_cannot_do_it_says(void **state)
{
    make_system(*state);
    assert_says(assert_status(shell(*state, SETUP), 1), "found none of apt");
    mock_program(*state, "dpkg-query", "exit 1");
    mock_program(*state, "apt-get", "echo apt-get $*");
    assert_says(assert_status(shell(*state, "rm $X/sudo; " SETUP " fish"), 1), "as root, run: ");
}

static void a_target_names_what_it_lacks_and_installs_nothing(void **state)
{
    make_system(*state);
    mock_program(*state, "dpkg-query", "exit 1");
    mock_program(*state, "apt-get", "echo apt-get $*");
    mock_program(*state, "clang-tidy", "exit 0");
    assert_prints(shell(*state, MISSING " all lint"), "clang-format shellcheck\n");
    const struct outcome check = assert_status(shell(*state, MISSING " --check lint"), 1);
    assert_says(check, "clang-format shellcheck; `make setup lint` installs them");
    assert_never_says(check, "apt-get");
    mock_program(*state, "clang-format", "exit 0");
    assert_prints(shell(*state, MISSING " --check format"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(dnf_installs_what_is_missing),
        WORLD_TEST(the_demo_does_without_the_tests_packages),
        WORLD_TEST(pacman_installs_what_is_missing),
        WORLD_TEST(brew_installs_without_root),
        WORLD_TEST(apt_is_not_called_when_nothing_is_missing),
        WORLD_TEST(apt_installs_although_a_source_is_broken),
        WORLD_TEST(what_it_cannot_do_it_says),
        WORLD_TEST(a_target_names_what_it_lacks_and_installs_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
