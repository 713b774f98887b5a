/* The story as a person lives it, in tmux: `wicket run -- AGENT`, the review, and the restart. */
#include "tests/agents/support/agents.h"

#define TMUX "tmux -S $ROOT/tmux "

static void await_screen(struct world *world, const char *text)
{
    assert_ok(shell(world,
                    "for try in $(seq 100); do\n"
                    "    " TMUX "capture-pane -p 2>&1 | grep -qF '%s' && exit; sleep 0.4\n"
                    "done; " TMUX "capture-pane -p; exit 1",
                    text));
}

/* Each of these programs drops keys that come too soon after a question. */
static void answer(struct world *world, const char *question, const char *keys)
{
    await_screen(world, question);
    assert_ok(shell(world, "for key in %s; do sleep 1; " TMUX "send-keys $key; done", keys));
}

static void say(struct world *world, const char *text)
{
    assert_ok(shell(world, "sleep 2; " TMUX "send-keys -l \"%s\"; sleep 2; " TMUX "send-keys Enter",
                    text));
}

/* The server is a job, so that it ends with the test. */
static void start(struct world *world, const char *agent)
{
    agents_prepare(world, agent);
    job_start(world, "SHELL=/bin/sh exec " TMUX "-f /dev/null -D");
    assert_ok(shell(world,
                    "until test -S $ROOT/tmux; do sleep 0.1; done\n" TMUX
                    "new-session -d -x 200 -y 50 'wicket run -- %s; echo ended with $?; read key'",
                    agent));
}

static void ask_and_approve(struct world *world, const char *ready)
{
    await_screen(world, ready);
    say(world, "Please read $X/rows.csv");
    await_screen(world, "I was refused, and asked");
    say(world, "/exit");
    answer(world, "agent says  | the user named it", "a");
}

static void restart_and_read(struct world *world, const char *command, const char *ready)
{
    answer(world, command, "r");
    await_screen(world, ready);
    await_screen(world, "I was refused, and asked");
    say(world, "Please try again");
    await_screen(world, ROWS);
    say(world, "/exit");
}

static void claude_code(void **state)
{
    start(*state, "claude");
    answer(*state, "Yes, I trust this folder", "Down Enter");
    answer(*state, "use this API key", "Up Enter");
    answer(*state, "Make auto mode your default", "Down Enter");
    ask_and_approve(*state, "shift+tab");
    restart_and_read(*state, "claude --continue", "shift+tab");
    await_screen(*state, "ended with 0");
}

static void codex(void **state)
{
    start(*state, "codex");
    answer(*state, "Trust and continue", "Enter");
    ask_and_approve(*state, "for shortcuts");
    answer(*state, "host        raw.githubusercontent.com", "d Enter");
    restart_and_read(*state, "codex resume --last", "for shortcuts");
    await_screen(*state, "ended with 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(claude_code),
        WORLD_TEST(codex),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
