/* Noise in places where an end-to-end test can make no files. */
#include "launcher/trace/noise.h"
#include "tests/support/world.h"

static bool is_read_noise(const char *path)
{
    char home[] = "/home/ada";
    char workspace[] = "/srv/projects/app";
    char private_home[] = "/home/ada/.local/share/wicket/homes/app";
    const struct plan plan = {.home = home, .workspace = workspace, .private_home = private_home};

    return is_noise(&plan, path, ACCESS_READ);
}

static void the_systems_own_traffic_is_noise(void **state)
{
    (void)state;
    assert_true(is_read_noise("/var/run/nscd/socket"));
    assert_true(is_read_noise("/run/systemd/userdb"));
    assert_true(is_read_noise("/run/user/1000/bus"));
    assert_true(is_read_noise("/sys/fs/cgroup/cpu.max"));
    assert_false(is_read_noise("/runs/today"));
}

static void servers_and_disks_are_not(void **state)
{
    (void)state;
    assert_false(is_read_noise("/var/run/docker.sock"));
    assert_false(is_read_noise("/run/user/1000/podman/podman.sock"));
    assert_false(is_read_noise("/var/run/postgresql/.s.PGSQL.5432"));
    assert_false(is_read_noise("/run/media/ada/disk/rows.csv"));
}

static void only_the_way_up_from_the_workspace_is_searched(void **state)
{
    (void)state;
    assert_true(is_read_noise("/srv/node_modules/left-pad/index.js"));
    assert_true(is_read_noise("/srv/projects/.env"));
    assert_false(is_read_noise("/srv/projects/other/package.json"));
    assert_false(is_read_noise("/srv/.data/rows.csv"));
    assert_false(is_read_noise("/srv/lib/libmine.so"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_systems_own_traffic_is_noise),
        cmocka_unit_test(servers_and_disks_are_not),
        cmocka_unit_test(only_the_way_up_from_the_workspace_is_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
