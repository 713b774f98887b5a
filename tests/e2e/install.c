/* What `make install` and `make uninstall` do. `make test-package` goes through make itself. */
#include "tests/support/installed.h"

#include <unistd.h>

static void install_puts_each_file_in_its_place(void **state)
{
    assert_ok(install_with(*state, "umask 077; DESTDIR=$X PREFIX=/opt/w/"));
    assert_prints(shell(*state, "cd $X && find . -type f ! -name '*.md' | LC_ALL=C sort"),
                  "./opt/w/bin/wicket\n"
                  "./opt/w/libexec/wicket/complete\n"
                  "./opt/w/share/bash-completion/completions/wicket\n"
                  "./opt/w/share/doc/wicket/LICENSE\n"
                  "./opt/w/share/fish/vendor_completions.d/wicket.fish\n"
                  "./opt/w/share/man/man1/wicket.1\n"
                  "./opt/w/share/man/man5/wicket-profile.5\n"
                  "./opt/w/share/zsh/site-functions/_wicket\n");
    assert_prints(shell(*state, "find $X ! -perm 644 ! -perm 755"), "");
    assert_ok(shell(*state, "test -s $X/opt/w/share/doc/wicket/docs/profiles.md"));
    assert_says(assert_ok(shell(*state, "$X/opt/w/bin/wicket --version")), WICKET_VERSION);
}

static void destdir_is_written_into_no_file(void **state)
{
    assert_ok(install_with(*state, "DESTDIR=$X PREFIX=/opt/w"));
    assert_status(shell(*state, "grep -rlF $X $X"), 1);
    assert_prints(shell(*state, "grep -rlF /opt/w/libexec/wicket/complete $X | grep -c ."), "3\n");
}

static void uninstall_leaves_the_users_data_and_other_files(void **state)
{
    assert_ok(install_with(*state, "PREFIX='~/.local'"));
    assert_ok(shell(*state, "touch ~/.local/bin/other ~/.local/share/doc/wicket/docs/older.md && "
                            "wicket run -- sh -c 'echo kept >~/note'"));
    assert_says(assert_ok(uninstall_with(*state, "PREFIX='~/.local'")), "removed");
    assert_prints(shell(*state, "cd ~/.local && find . -path ./state -prune -o "
                                "-path ./share/wicket -prune -o -type f -print"),
                  "./bin/other\n");
    assert_prints(shell(*state, "find ~/.local/share/wicket -name note -exec cat {} +"), "kept\n");
    assert_ok(shell(*state, "wicket log --verify && test ! -e ~/.local/share/doc/wicket"));
}

static void uninstall_says_when_there_is_nothing(void **state)
{
    assert_says(assert_ok(uninstall_with(*state, "PREFIX=$X")), "there is no");
}

static void a_live_run_survives_an_upgrade(void **state)
{
    assert_ok(install_with(*state, "PREFIX=$HOME/.local"));
    struct job *run = job_start(*state, "PATH=$HOME/.local/bin:$PATH %s",
                                in_sandbox(*state, NULL,
                                           "echo started; read -r line; "
                                           "wicket request --port 8080 --reason demo"));
    job_await(run, "started");
    assert_ok(install_with(*state, "PREFIX=$HOME/.local"));
    job_type(run, "\n");
    assert_says(assert_ok(job_finish(run)), "request 1 is pending");
}

static void a_relative_prefix_is_refused(void **state)
{
    assert_says(assert_status(install_with(*state, "DESTDIR=$X/ PREFIX=local"), 2), "absolute");
    assert_prints(shell(*state, "ls $X"), "");
}

static void nothing_is_installed_unless_all_can_be(void **state)
{
    /* Modes do not stop root. */
    assert_ok(shell(*state, geteuid() == 0 ? "touch $X/share" : "mkdir -m 555 $X/share"));
    assert_says(assert_status(install_with(*state, "PREFIX=$X"), 1), "cannot write to");
    assert_prints(shell(*state, "ls $X"), "share\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(install_puts_each_file_in_its_place),
        WORLD_TEST(destdir_is_written_into_no_file),
        WORLD_TEST(uninstall_leaves_the_users_data_and_other_files),
        WORLD_TEST(uninstall_says_when_there_is_nothing),
        WORLD_TEST(a_live_run_survives_an_upgrade),
        WORLD_TEST(a_relative_prefix_is_refused),
        WORLD_TEST(nothing_is_installed_unless_all_can_be),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
