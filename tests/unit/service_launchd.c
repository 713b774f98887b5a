/* Installing and removing a launchd agent, with a stand-in for launchctl. */
#include "launcher/service/command.h"
#include "launcher/service/install.h"
#include "tests/support/plans.h"

#include <stdlib.h>
#include <unistd.h>

#define AGENT "$HOME/Library/LaunchAgents/wicket.web.plist"
#define CALLS "cut -d' ' -f2,3 $ROOT/calls | sed \"s|/$(id -u)|/UID|\"; rm $ROOT/calls"

static bool act(struct world *world, bool installs, struct error *err)
{
    AUTO(places_free) struct places places = {0};
    AUTO(definition_free) struct definition definition = {0};
    AUTO(strings_free) struct strings command = {0};
    struct given_flag workspace = {"workspace", world->workspace};
    const struct arguments arguments = {
        .command = &service_command, .flags = &workspace, .flag_count = 1};

    assert_ok(shell(world, "cp $FIXTURES/service/manager $X/launchctl"));
    assert_int_equal(setenv("PATH", world_paths(world, "@X:/usr/bin:/bin"), 1), 0);
    assert_int_equal(setenv("ROOT", world->root, 1), 0);
    assert_true(places_find(&places, err));
    if (!installs)
        return service_remove(&launchd_manager, &places, NULL, "web", err);
    strings_add(&command, "true");
    assert_true(definition_make(&places, NULL, &arguments, "web", &command, &definition, err));
    return service_install(&launchd_manager, &places, NULL, &definition, true, err);
}

static void an_agent_is_loaded_reloaded_and_unloaded(void **state)
{
    struct error err = {0};

    assert_true(act(*state, true, &err));
    assert_ok(shell(*state, "grep \" " AGENT "$\" $ROOT/calls && python3 -c 'import plistlib, sys\n"
                            "plistlib.load(sys.stdin.buffer, fmt=plistlib.FMT_XML)' <" AGENT));
    assert_prints(shell(*state, CALLS), "print gui/UID/wicket.web\nbootstrap gui/UID\n");

    assert_true(act(*state, true, &err));
    assert_prints(shell(*state, CALLS), "print gui/UID/wicket.web\nbootout gui/UID/wicket.web\n"
                                        "print gui/UID/wicket.web\nbootstrap gui/UID\n");

    assert_true(act(*state, false, &err));
    assert_ok(shell(*state, "test ! -e $ROOT/loaded && test ! -e " AGENT));
}

static void an_agent_that_cannot_be_loaded_is_kept_for_the_next_login(void **state)
{
    struct error err = {0};

    assert_ok(shell(*state, "touch $ROOT/no-manager"));
    assert_false(act(*state, true, &err));
    assert_contains(err.cause, "launchctl bootstrap");
    assert_ok(shell(*state, "test -f " AGENT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_agent_is_loaded_reloaded_and_unloaded),
        WORLD_TEST(an_agent_that_cannot_be_loaded_is_kept_for_the_next_login),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
