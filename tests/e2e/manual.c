/* The man pages against the binary: each names what the other has, and nothing else. */
#include "tests/support/world.h"

#define COMMANDS_PAGE "$FIXTURES/source/docs/wicket.1"
#define PROFILE_PAGE "$FIXTURES/source/docs/wicket-profile.5"
#define COMMANDS "wicket --help | sed -n 's/^  \\([a-z-]*\\)   *.*/\\1/p'"

/* Both scripts print a word a line. The first has `sample`, so neither passes by being empty. */
static void assert_same_words(struct world *world, const char *in_binary, const char *in_page,
                              const char *sample)
{
    assert_prints(shell(world,
                        "{ %s; } | sort -u >binary; { %s; } | sort -u >page\n"
                        "diff binary page && grep -x -e '%s' binary",
                        in_binary, in_page, sample),
                  world_text(world, "%s\n", sample));
}

/* The script for the names that wicket lists after `lead`, when it meets an unknown one. */
static const char *names_in_advice(struct world *world, const char *call, const char *lead)
{
    return world_text(world,
                      "%s 2>&1 | sed -n 's/.*%s //p' | sed 's/, or #.*//; s/ and /, /' | "
                      "tr -d ' ' | tr , '\\n'",
                      call, lead);
}

static void every_command_has_a_section(void **state)
{
    assert_same_words(*state, COMMANDS, "awk '/^.Ss wicket / { print $3 }' " COMMANDS_PAGE,
                      "approve");
}

static void every_flag_is_in_its_commands_section(void **state)
{
    assert_same_words(*state,
                      "for command in $(" COMMANDS "); do wicket help $command | "
                      "sed -n \"/^Options:/,/^\\$/s/^  \\(--[a-z-]*\\).*/$command\\1/p\"; done",
                      "awk '/^.S[hs] / { command = $2 == \"wicket\" ? $3 : \"\" }\n"
                      "command { for (i = 1; i < NF; i++) if ($i ~ /^\\.?Fl$/ && $(i + 1) != \"-\")"
                      " print command \"-\" $(i + 1) }' " COMMANDS_PAGE,
                      "revoke--stop");
}

static void every_directive_is_described(void **state)
{
    world_write(*state, "wrong.profile", "zzzzzzzz\n");
    assert_same_words(
        *state, names_in_advice(*state, "wicket profile check ./wrong.profile", "line starts with"),
        "sed -n '/^.Sh RULES/,/^.Sh /s/^.It Ic \\([a-z-]*\\).*/\\1/p' " PROFILE_PAGE, "protect");
}

static void every_limit_is_described(void **state)
{
    assert_same_words(
        *state, names_in_advice(*state, "wicket run --limit zzzzzzzz=1 -- true", "the limits are"),
        "sed -n '/^.It Ic limit/,/^.El/s/^.It Cm //p' " PROFILE_PAGE, "memory");
}

static void every_setting_is_described(void **state)
{
    world_write(*state, "../.config/wicket/config", "zzzzzzzz\n");
    assert_same_words(
        *state,
        "wicket profile check 2>&1 | grep -o 'the settings are.*' | "
        "grep -o '`[a-z][a-z-]*' | cut -c2-",
        "sed -n '/^.Sh SETTINGS/,/^.Sh /s/^.It Ic \\([a-z-]*\\).*/\\1/p' " PROFILE_PAGE, "notify");
}

static void the_example_profile_is_valid(void **state)
{
    assert_prints(shell(*state, "sed -n '/^.Bd -literal/,/^.Ed/{/^[.]/!p;}' " PROFILE_PAGE
                                " >example.profile && grep -q '^include' example.profile && "
                                "wicket profile check ./example.profile"),
                  "./example.profile: ok\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_command_has_a_section),  WORLD_TEST(every_flag_is_in_its_commands_section),
        WORLD_TEST(every_directive_is_described), WORLD_TEST(every_limit_is_described),
        WORLD_TEST(every_setting_is_described),   WORLD_TEST(the_example_profile_is_valid),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
