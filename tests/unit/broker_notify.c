/* The user's notify command. */
#include "broker/notify.h"
#include "tests/support/staged_run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It writes into the run's directory, where stage_file() looks. */
static void install(struct stage *stage, const char *path, const char *body)
{
    world_write(stage->world, path,
                world_text(stage->world, "#!/bin/sh\n{ %s; echo end; } >>%s/notified\n", body,
                           stage->run->directory));
    assert_ok(shell(stage->world, "chmod +x %s", path));
}

static void configure(struct stage *stage, const char *line)
{
    world_write(stage->world, "../.config/wicket/config", line);
}

static const char *await_notified(struct stage *stage, const char *ending)
{
    const char *text = NULL;
    stage_await(stage, (text = stage_file(stage, stage->run, "notified")) && strstr(text, ending));
    return text;
}

static enum notify_result notify(struct stage *stage, const char *target, struct error *err)
{
    struct recorder recorder = {.places = &stage->places,
                                .workspace = stage->world->workspace,
                                .store = stage->store,
                                .arrivals = {.count = 1, .id = 7}};
    assert_true(request_body_make(&recorder.arrivals.body, "00112233445566778899aabbccddeeff",
                                  KIND_READ, target, "the reason", err));
    return notify_of_arrivals(&recorder, err);
}

static void the_agents_text_is_one_inert_argument(void **state)
{
    struct stage *stage = *state;
    struct error err = {0};
    install(stage, "../bin/tell", "printf '[%s]' \"$@\"");
    configure(stage, "notify ~/bin/tell \"a title\"\n");
    assert_int_equal(notify(stage, "/$(id) <b>\n\x1b", &err), NOTIFY_STARTED);
    assert_string_equal(await_notified(stage, "end"),
                        world_text(stage->world,
                                   "[a title][request 7 in %s: read /\\x24(id) "
                                   "\\x3cb\\x3e\\n\\x1b]end\n",
                                   stage->world->workspace));
}

static void it_has_no_terminal_and_starts_outside_the_workspace(void **state)
{
    struct stage *stage = *state;
    install(stage, "../bin/tell", "pwd; (: >/dev/tty) && echo tty; [ -t 0 -o -t 2 ] && echo tty");
    configure(stage, "notify ~/bin/tell\n");
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    struct job *job = job_start_on_terminal(
        stage->world, ": >/dev/tty && wicket broker --once && echo swept && read -r _");
    job_await(job, "swept");
    assert_string_equal(await_notified(stage, "end"), "/\nend\n");
    job_type(job, "\n");
    assert_never_says(assert_ok(job_finish(job)), "tty");
}

static void no_program_comes_from_where_the_run_can_write(void **state)
{
    struct stage *stage = *state;
    struct error err = {0};
    const char *home = stage->world->home;
    const char *before = world_text(stage->world, "%s", getenv("PATH"));
    assert_ok(sandboxed(stage->world, "", "true"));
    install(stage, "bin/tell", "echo planted");
    install(stage, "../bin/tell", "echo $PATH");
    assert_ok(shell(stage->world, "ln -s $W/bin ~/link"));
    const char *path =
        world_text(stage->world, "%s/project/bin:bin:%s/link:%s/bin", home, home, home);
    assert_int_equal(setenv("PATH", path, 1), 0);
    configure(stage, "notify tell\n");
    assert_int_equal(notify(stage, "/a", &err), NOTIFY_STARTED);
    assert_int_equal(setenv("PATH", before, 1), 0);
    assert_string_equal(await_notified(stage, "end"),
                        world_text(stage->world, "%s/bin:/usr/bin:/bin\nend\n", home));

    configure(stage, "notify ~/link/tell\n");
    assert_int_equal(notify(stage, "/a", &err), NOTIFY_FAILED);
    assert_mentions(err.cause, "a run could have written");
}

static void a_standalone_broker_heeds_the_plan_of_the_run_that_asked(void **state)
{
    struct stage *stage = *state;
    install(stage, "../bin/tell", "true");
    configure(stage, "notify ~/bin/tell\n");
    struct job *run = job_start(stage->world, "exec %s",
                                in_sandbox(stage->world, "--write ~/bin",
                                           "echo ready; read -r _; wicket request --json --read /a "
                                           "--reason r; read -r _"));
    job_await(run, "ready");
    assert_int_equal(kill(job_pid(run), SIGSTOP), 0);
    job_type(run, "\n");
    job_await(run, "queued");
    assert_says(assert_ok(shell(stage->world, "wicket broker --once")), "a run could have written");
    assert_int_equal(kill(job_pid(run), SIGCONT), 0);
    job_type(run, "\n");
    assert_ok(job_finish(run));
}

static void requests_in_quick_succession_are_told_as_one(void **state)
{
    struct stage *stage = *state;
    install(stage, "../bin/tell", "echo \"${1##*: }\"");
    configure(stage, "notify ~/bin/tell\n");
    stage_watch(stage, stage->run);
    int64_t since = clock_steady();
    for (int i = 0; i < 4; i++) {
        stage_drop(stage, stage->run, world_text(stage->world, "%d.req", i),
                   stage_request(stage, stage->run, world_text(stage->world, "/%d", i)));
        stage_reply(stage, stage->run, world_text(stage->world, "%d", i));
        await_notified(stage, "read /0\nend\n");
    }
    bool within_interval = clock_steady() - since < NOTIFY_INTERVAL;
    assert_true(stage_finish(stage, stage->run));
    await_notified(stage, within_interval ? "read /0\nend\nread /3 (and 2 more)\nend" : "read /3");
}

static void a_missing_command_is_remarked_at_the_end(void **state)
{
    struct stage *stage = *state;
    configure(stage, "notify no-such-program\n");
    stage_drop(stage, stage->run, "a.req", stage_request(stage, stage->run, "/a"));
    assert_says(assert_ok(shell(stage->world, "wicket broker --once")),
                "the notify command did not run: no-such-program");
    assert_int_equal(stage_count_requests(stage), 1);
}

int main(int argc, char **argv)
{
    stage_serve_as_reader(argc, argv);
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_agents_text_is_one_inert_argument),
        STAGE_TEST(it_has_no_terminal_and_starts_outside_the_workspace),
        STAGE_TEST(no_program_comes_from_where_the_run_can_write),
        STAGE_TEST(a_standalone_broker_heeds_the_plan_of_the_run_that_asked),
        STAGE_TEST(requests_in_quick_succession_are_told_as_one),
        STAGE_TEST(a_missing_command_is_remarked_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
