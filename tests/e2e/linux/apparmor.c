/* The shipped AppArmor profile, and the Debian package's scripts, with $X as their root. */
#include "tests/support/world.h"

#define SOURCE "$FIXTURES/source/packaging"
#define SHIPPED "$X/usr/share/wicket/apparmor-profile"
#define INSTALLED "$X/etc/apparmor.d/wicket"
#define CONFIGURE "DPKG_ROOT=$X " SOURCE "/deb/postinst configure"
#define PURGE "DPKG_ROOT=$X " SOURCE "/deb/postrm purge"

static void unpack_beside_apparmor(struct world *world, const char *abi)
{
    assert_ok(shell(world,
                    "install -D /dev/null $X/etc/apparmor.d/abi/%s && "
                    "install -D " SOURCE "/apparmor/wicket " SHIPPED,
                    abi));
}

static void the_shipped_profile_is_what_doctor_prints(void **state)
{
    assert_ok(shell(*state, "wicket doctor --apparmor-profile | "
                            "sed \"s|$(command -v wicket)|/usr/bin/wicket|\" | "
                            "diff - " SOURCE "/apparmor/wicket"));
}

static void apparmor_3_is_not_given_the_profile(void **state)
{
    unpack_beside_apparmor(*state, "3.0");
    assert_ok(shell(*state, CONFIGURE " && test ! -e " INSTALLED " && " PURGE));
}

static void an_upgrade_replaces_the_packages_profile_and_a_purge_removes_it(void **state)
{
    unpack_beside_apparmor(*state, "4.0");
    assert_ok(shell(*state, CONFIGURE " && cmp " SHIPPED " " INSTALLED));
    assert_prints(shell(*state, "echo newer >" SHIPPED " && " CONFIGURE " && cat " INSTALLED),
                  "newer\n");
    assert_ok(shell(*state, PURGE " && test ! -e " INSTALLED " && test ! -e $X/var/lib/wicket"));
}

static void an_upgrade_keeps_an_edit_and_a_deletion(void **state)
{
    unpack_beside_apparmor(*state, "4.0");
    assert_ok(shell(*state, CONFIGURE " && echo edited >" INSTALLED));
    assert_says(assert_prints(shell(*state, CONFIGURE " && cat " INSTALLED), "edited\n"),
                "keeping your");
    assert_ok(shell(*state, "rm " INSTALLED " && " CONFIGURE " && test ! -e " INSTALLED));
}

static void a_profile_that_was_there_first_outlasts_the_package(void **state)
{
    unpack_beside_apparmor(*state, "4.0");
    assert_prints(
        shell(*state, "echo mine >" INSTALLED " && " CONFIGURE " && " PURGE " && cat " INSTALLED),
        "mine\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_shipped_profile_is_what_doctor_prints),
        WORLD_TEST(apparmor_3_is_not_given_the_profile),
        WORLD_TEST(an_upgrade_replaces_the_packages_profile_and_a_purge_removes_it),
        WORLD_TEST(an_upgrade_keeps_an_edit_and_a_deletion),
        WORLD_TEST(a_profile_that_was_there_first_outlasts_the_package),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
