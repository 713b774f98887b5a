/* The terminal behaves as it does without wicket, and cannot be typed into. */
#include "tests/support/world.h"

#include <signal.h>

#define PROMPT "prompt> "

static struct job *user_shell(struct world *world)
{
    struct job *job =
        job_start_on_terminal(world, "PS1='" PROMPT "' exec bash --norc --noediting -i");

    job_await(job, PROMPT);
    return job;
}

/* The terminal echoes the line, so what is awaited must not occur in it. */
static void enter(struct job *job, const char *line, const char *awaited)
{
    job_type(job, line);
    job_await(job, awaited);
}

static void the_command_has_the_terminal(void **state)
{
    struct job *job = job_start_on_terminal(
        *state, "%s",
        in_sandbox(*state, "",
                   "test -t 0 && test -c $(tty) && read line </dev/tty && echo [$line]"));

    enter(job, "typed\n", "[typed]");
    assert_ok(job_finish(job));
}

/* Python puts off a handler until read() returns if the signal comes just before it, so it polls.
 */
static void ctrl_c_reaches_the_command_once(void **state)
{
    world_write(
        *state, "count.py",
        "import signal, sys, threading\n"
        "hits = []\n"
        "signal.signal(signal.SIGINT, lambda *_: (hits.append(1), print('caught')))\n"
        "reader = threading.Thread(target=sys.stdin.readline); reader.start(); print('ready')\n"
        "while reader.is_alive(): reader.join(0.02)\n"
        "print('hits', len(hits))\n");
    struct job *job = user_shell(*state);

    enter(job, "wicket run -- python3 -u count.py\n", "ready");
    enter(job, "\003", "caught");
    enter(job, "\n", "hits 1");
    job_await(job, PROMPT);
    enter(job, "wicket run -- python3 -u count.py | (trap '' INT; cat)\n", "ready");
    enter(job, "\003", "caught");
    enter(job, "\n", "hits 1");
}

static void ctrl_c_ends_a_script_around_wicket(void **state)
{
    struct job *job = user_shell(*state);

    world_write(*state, "loop",
                "for i in 1 2; do wicket run -- sh -c 'echo ready; exec sleep 100'; done\n");
    enter(job, "bash loop\n", "ready");
    enter(job, "\003", PROMPT);
    enter(job, "echo status $?\n", "status 130");
}

static void ctrl_z_and_fg_suspend_and_resume(void **state)
{
    struct job *job = user_shell(*state);

    enter(job, "wicket run -- sh -c 'echo rea\"\"dy; read line; echo [$line]'\n", "ready");
    enter(job, "\032", "Stopped");
    enter(job, "echo $((6 * 7))\n", "42");
    enter(job, "fg\n", "wicket run");
    enter(job, "typed\n", "[typed]");
    job_await(job, PROMPT);
}

static void a_command_that_stops_only_itself_gives_the_prompt_back(void **state)
{
    struct job *job = user_shell(*state);

    world_write(*state, "agent",
                "while :; do echo >>ticks; sleep 0.01; done &\n"
                "kill -STOP $$; echo resumed\n");
    enter(job, "wicket run -- sh agent\n", "Stopped");
    assert_ok(shell(*state,
                    "for try in $(seq 50); do rm -f ticks; sleep 0.2; test -e ticks || exit 0;"
                    " done; exit 1"));
    enter(job, "fg\n", "resumed");
}

static void a_background_run_waits_for_the_terminal(void **state)
{
    struct job *job = user_shell(*state);

    enter(job, "set -b; wicket run -- sh -c 'read line; echo [$line]' &\n", "Stopped");
    enter(job, "fg\n", "wicket run");
    enter(job, "typed\n", "[typed]");
}

static void a_pipeline_shares_the_terminal(void **state)
{
    struct job *job = user_shell(*state);

    world_write(*state, "first",
                "read a; echo \"<$a>\"; until test -e done; do sleep 0.01; done\n");
    world_write(*state, "pager", "read a; echo $a; read b </dev/tty; echo \"<$b>\"; touch done\n");
    enter(job, "wicket run -- sh first | sh pager\none\n", "<one>");
    enter(job, "two\n", "<two>");
}

static void resizing_and_raw_mode_work(void **state)
{
    world_write(*state, "screen.py",
                "import os, select, signal, tty\n"
                "signal.signal(signal.SIGWINCH, lambda *_: print(tuple(os.get_terminal_size())))\n"
                "tty.setraw(0); print('ready')\n"
                "while not select.select([0], [], [], 0.02)[0]: pass\n"
                "print(os.read(0, 1))\n");
    struct job *job = job_start_on_terminal(*state, "wicket run -- python3 -u screen.py");

    job_await(job, "ready");
    job_resize(job, 100, 30);
    job_await(job, "(100, 30)");
    enter(job, "\003", "b'\\x03'");
    assert_ok(job_finish(job));
}

static void a_killed_command_leaves_the_terminal_as_it_was(void **state)
{
    struct job *job = job_start_on_terminal(
        *state, "before=$(stty -g); %s; test $(stty -g) = $before && read line && echo [$line]",
        in_sandbox(*state, "", "stty raw -echo; kill -9 $$"));

    enter(job, "typed\n", "[typed]");
}

static void an_interactive_shell_inside_has_job_control(void **state)
{
    struct job *job = user_shell(*state);

    enter(job, "wicket run --env PS1=in''side% -- sh -i\n", "inside%");
    enter(job, "sh -c 'echo rea\"\"dy; exec sleep 100'\n", "ready");
    enter(job, "\003", "inside%");
    enter(job, "exit 7\n", PROMPT);
    enter(job, "echo status $?\n", "status 7");
}

static void nothing_can_be_typed_into_the_terminal(void **state)
{
    /* The kernel reads only the low half of the request, so both spellings are the same call. */
    world_write(*state, "type.py",
                "import ctypes, termios\n"
                "libc = ctypes.CDLL(None, use_errno=True)\n"
                "for high in 0, 1 << 32:\n"
                "    libc.ioctl(0, ctypes.c_ulong(termios.TIOCSTI | high), b'x')\n"
                "    print(ctypes.get_errno(), end=' ')\n");
    assert_says(job_finish(job_start_on_terminal(*state, "wicket run -- python3 type.py")), "1 1 ");
    /* Outside it works, or a kernel that has turned it off answers EIO: never EPERM. */
    assert_never_says(assert_ok(job_finish(job_start_on_terminal(*state, "python3 type.py"))), "1");
}

static void sigterm_reaches_the_command(void **state)
{
    struct job *job = job_start(
        *state, "exec %s",
        in_sandbox(*state, "", "trap 'echo bye; exit 9' TERM; echo ready; sleep 100 & wait"));

    job_await(job, "ready");
    assert_int_equal(kill(job_pid(job), SIGTERM), 0);
    assert_says(assert_status(job_finish(job), 9), "bye");
}

static void the_exit_status_is_the_commands(void **state)
{
    assert_status(sandboxed(*state, "", "exit 42"), 42);
    assert_status(sandboxed(*state, "", "kill -TERM $$"), 128 + SIGTERM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_command_has_the_terminal),
        WORLD_TEST(ctrl_c_reaches_the_command_once),
        WORLD_TEST(ctrl_c_ends_a_script_around_wicket),
        WORLD_TEST(ctrl_z_and_fg_suspend_and_resume),
        WORLD_TEST(a_command_that_stops_only_itself_gives_the_prompt_back),
        WORLD_TEST(a_background_run_waits_for_the_terminal),
        WORLD_TEST(a_pipeline_shares_the_terminal),
        WORLD_TEST(resizing_and_raw_mode_work),
        WORLD_TEST(a_killed_command_leaves_the_terminal_as_it_was),
        WORLD_TEST(an_interactive_shell_inside_has_job_control),
        WORLD_TEST(nothing_can_be_typed_into_the_terminal),
        WORLD_TEST(sigterm_reaches_the_command),
        WORLD_TEST(the_exit_status_is_the_commands),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
