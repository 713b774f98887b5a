/* What the kernel lets a run do, against what the plan says. */
#include "tests/support/plans.h"

enum { ROUNDS = 40, MOST_RULES = 7 };

/* Each holds a file `f`. */
static const char *const directories[] = {"", "/a", "/a/a", "/a/b", "/a/a/a", "/a-", "/b"};

static const char *random_profile(struct world *world, uint64_t seed)
{
    static const char *const kinds[] = {"read", "write", "write", "deny", "protect"};
    AUTO(buffer_free) struct buffer text = {0};
    buffer_add_text(&text, "include default\n");
    for (size_t count = 2 + random_below(&seed, MOST_RULES - 1); count > 0; count--) {
        const char *kind = kinds[random_below(&seed, COUNT_OF(kinds))];
        const char *directory = directories[random_below(&seed, COUNT_OF(directories))];
        buffer_printf(&text, "%s @X%s%s\n", kind, directory, random_below(&seed, 4) ? "" : "/f");
    }
    return world_text(world, "%s", text.data);
}

/* Prints for each directory whether `f` can be read and written, and a new file be made. */
static const char *probe_script(struct world *world)
{
    AUTO(buffer_free) struct buffer script = {0};
    buffer_add_text(&script, "try() { if (eval \"$2\") 2>/dev/null; then printf $1; fi; }\n"
                             "probe() { d=$X$1; printf '%s:' \"$1\"\n"
                             "  try r 'read line <$d/f && test $line = data'\n"
                             "  try w 'echo more >>$d/f'; try c 'echo >$d/new'; echo; }\n");
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        buffer_printf(&script, "probe '%s'\n", directories[i]);
    return world_text(world, "%s", script.data);
}

static const char *expected_output(struct world *world, const struct plan *plan)
{
    static const char *const letters[] = {"", "r", "rw"};
    AUTO(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        const char *directory = world_text(world, "%s%s", world->outside, directories[i]);
        enum access file = plan_decide(plan, world_text(world, "%s/f", directory)).access;
        enum access fresh = plan_decide(plan, world_text(world, "%s/new", directory)).access;
        buffer_printf(&text, "%s:%s%s\n", directories[i], letters[file],
                      fresh == ACCESS_WRITE ? "c" : "");
    }
    return world_text(world, "%s", text.data);
}

static void the_kernel_agrees_on_random_profiles(void **state)
{
    struct world *world = *state;
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        world_write(world, world_text(world, "%s%s/f", world->outside, directories[i]), "data\n");
    const char *script = probe_script(world);
    AUTO(plan_free) struct plan open = plan_from(world, "write @X");
    assert_prints(shell(world, "%s", script), expected_output(world, &open));

    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        const char *text = random_profile(world, seed);
        AUTO(plan_free) struct plan plan = plan_from(world, text);
        /* The script is shown on a failure, and the profile with it. */
        assert_prints(shell(world, ": '%s'; find $X -name new -delete; %s", text,
                            in_sandbox(world, "--profile test", script)),
                      expected_output(world, &plan));
    }
}

static void secrets_are_hidden_under_a_slot_for_the_home(void **state)
{
    world_write(*state, "../.aws/credentials", "secret\n");
    world_write(*state, "../.netrc", "secret\n");
    world_write(*state, "../notes", "plain\n");
    assert_prints(sandboxed(*state, "--read ~", "cat $ROOT/home/notes"), "plain\n");
    assert_blocked(*state, "--read ~", "grep secret $ROOT/home/.aws/credentials");
    assert_blocked(*state, "--write ~", "grep secret $ROOT/home/.netrc");
    assert_blocked(*state, "--write ~", "echo key >$ROOT/home/.aws/config");
}

static void a_profile_linked_into_the_workspace_cannot_be_replaced(void **state)
{
    world_write(*state, "dot/default.profile", "include default\n");
    assert_ok(shell(*state, "mkdir -p ~/.config/wicket/profiles && "
                            "ln -s $W/dot/default.profile ~/.config/wicket/profiles"));
    assert_ok(sandboxed(*state, "", "touch dot/other"));
    assert_blocked(*state, "", "echo '# more' >>dot/default.profile");
    assert_blocked(*state, "", "echo include default >dot/new && mv dot/new dot/default.profile");
    assert_blocked(*state, "", "mv dot moved");
}

static void a_config_directory_cannot_be_made_under_a_broad_slot(void **state)
{
    assert_blocked(*state, "--write ~", "mkdir -p $ROOT/home/.config/wicket/profiles");
}

static void a_toolchain_runs_with_its_cache_private_and_its_token_hidden(void **state)
{
    world_write(*state, "../.cargo/credentials.toml", "token\n");
    world_write(*state, "../.rustup/version", "1.0\n");
    world_write(*state, "../.cargo/bin/tool",
                "#!/bin/sh\nmkdir -p ~/.cargo/registry && cat ~/.rustup/version\n");
    assert_prints(shell(*state, "chmod +x ~/.cargo/bin/tool && PATH=~/.cargo/bin:$PATH && %s",
                        in_sandbox(*state, "", "tool")),
                  "1.0\n");
    assert_ok(shell(*state, "test ! -e ~/.cargo/registry"));
    assert_blocked(*state, "", "cat ~/.cargo/credentials.toml");
    assert_blocked(*state, "", "touch ~/.cargo/bin/other");
}

static void a_toolchain_on_another_disk_is_found_in_the_private_home(void **state)
{
    assert_ok(shell(*state, "echo 1.0 >$X/version && ln -s $X ~/.rustup"));
    assert_prints(sandboxed(*state, "", "cat ~/.rustup/version"), "1.0\n");
}

static void a_rule_without_effect_is_remarked_on(void **state)
{
    write_profile(*state, "default", "include default\nread $WORKSPACE/data\n");
    assert_ok(shell(*state, "ln -s $X data && touch $X/file"));
    assert_says(assert_ok(shell(*state, "wicket run -- true")), "default.profile:2: ");
    assert_blocked(*state, "", "cat data/file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_kernel_agrees_on_random_profiles),
        WORLD_TEST(secrets_are_hidden_under_a_slot_for_the_home),
        WORLD_TEST(a_profile_linked_into_the_workspace_cannot_be_replaced),
        WORLD_TEST(a_config_directory_cannot_be_made_under_a_broad_slot),
        WORLD_TEST(a_toolchain_runs_with_its_cache_private_and_its_token_hidden),
        WORLD_TEST(a_toolchain_on_another_disk_is_found_in_the_private_home),
        WORLD_TEST(a_rule_without_effect_is_remarked_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
