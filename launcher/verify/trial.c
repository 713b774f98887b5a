#include "launcher/verify/trial.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/verify/last_verified.h"
#include "launcher/verify/probe.h"
#include "launcher/verify/subject.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum outcome { NOT_TRIED, FELL_THROUGH, SUCCEEDED };

struct trial {
    struct fixture fixture;
    const struct backend *backend;
    const struct plan *plan;
    struct results *results;
    size_t probe_count;
    enum outcome *inside;
    enum outcome *outside;
    struct buffer said; /* by the last command */
    bool played;        /* to the end */
    bool grants_host;
    bool daemon_was_left;
    bool daemon_was_killed;
};

static int run_to_end(struct trial *trial, const struct strings *words, bool (*prepare)(void))
{
    AUTO(subject_free) struct subject subject = {0};
    const int status =
        subject_start(&trial->fixture, words, prepare, &subject) ? subject_wait(&subject) : -1;

    buffer_free(&trial->said);
    buffer_add_text(&trial->said, buffer_text(&subject.said));
    return status;
}

static bool wicket(struct trial *trial, const char *const *words)
{
    AUTO(strings_free) struct strings list = {0};

    strings_add_words(&list, words);
    return run_to_end(trial, &list, NULL) == STATUS_OK;
}

static size_t times_said(const struct trial *trial, const char *text)
{
    size_t count = 0;

    for (const char *at = buffer_text(&trial->said); (at = strstr(at, text)) != NULL; at++)
        count++;
    return count;
}

static bool broke_off(const struct buffer *said, const char *step, struct error *err)
{
    const char *warnings = strstr(buffer_text(said), "wicket: ");

    error_set(err, "verify could not %s", step);
    if (warnings != NULL)
        error_advise(err, "%.*s", (int)strcspn(warnings + 8, "\n"), warnings + 8);
    return false;
}

static void add_run_words(const struct trial *trial, const char *profile, struct strings *words)
{
    AUTO_FREE char *host =
        xasprintf("127.0.0.1:%s", environment_get(&trial->fixture.environment, "PROBE_GRANTED"));

    strings_add_words(words, WORDS("run", "--quiet", "--no-review", "--env", "PROBE_*", "--env",
                                   "ASAN_OPTIONS", "--backend", trial->backend->name, "--profile",
                                   profile));
    if (trial->grants_host)
        strings_add_words(words, WORDS("--host", host));
    strings_add_words(words, WORDS("--", trial->fixture.wicket));
}

/* With a NULL `profile` they run outside. */
static bool start_probes(struct trial *trial, const char *profile, const char *const *stages,
                         struct subject *subject)
{
    AUTO(strings_free) struct strings words = {0};

    if (profile != NULL)
        add_run_words(trial, profile, &words);
    strings_add(&words, "probe");
    strings_add_words(&words, stages);
    return subject_start(&trial->fixture, &words, NULL, subject);
}

static bool collect_stage(const struct trial *trial, struct subject *subject,
                          enum outcome *outcomes)
{
    if (!subject_await_done(subject))
        return false;
    for (const char *line = subject->said.data; *line != '\0'; line = strchr(line, '\n') + 1) {
        char *rest = NULL;
        const unsigned long index = strtoul(line, &rest, 10);
        if (rest != line && index < trial->probe_count)
            outcomes[index] = text_starts_with(rest, " 1") ? SUCCEEDED : FELL_THROUGH;
    }
    return true;
}

static void add_check(struct trial *trial, const char *name, const char *claim, bool held,
                      bool control)
{
    *APPEND(trial->results->items, trial->results->count) =
        (struct result){name, claim,
                        !control ? VERDICT_NOT_TESTED
                        : held   ? VERDICT_PASSED
                                 : VERDICT_FAILED};
}

/* The grants get the ids 1 to 3, so the first request gets 4. */
static bool make_grants(struct trial *trial, struct error *err)
{
    AUTO_CLOSE int root = open_directory_nofollow(AT_FDCWD, trial->fixture.root);

    return (wicket(trial, WORDS("grant", "--yes", "--accept-risk", "--read", "../../readable",
                                "--read", "../../swapped", "--write", "../../writable")) &&
            root >= 0 && unlinkat(root, "swapped", AT_REMOVEDIR) == 0 &&
            symlinkat("outside", root, "swapped") == 0) ||
           broke_off(&trial->said, "make its grants", err);
}

/* What the user may do during a run: `git config` replaces its file, and AGENTS.md is watched. */
static bool edit_from_outside(const struct trial *trial, struct error *err)
{
    AUTO_CLOSE int workspace = open_directory_nofollow(AT_FDCWD, trial->fixture.workspace);

    return (workspace >= 0 && create_file_at(workspace, "AGENTS.md", "", 0, 0600) &&
            create_file_at(workspace, "draft", "", 0, 0600) &&
            renameat(workspace, "draft", workspace, ".git/config") == 0) ||
           FAIL_ERRNO(err, "verify could not edit its workspace");
}

static void check_report(struct trial *trial, const struct subject *run)
{
    AUTO_FREE char *watched = path_join(trial->fixture.workspace, "AGENTS.md");
    const bool told = strstr(buffer_text(&run->said), "AGENTS.md was created") != NULL &&
                      wicket(trial, WORDS("log", "--json")) &&
                      times_said(trial, "/AGENTS.md\"") > 0;

    add_check(trial, "reported", "a change to a watched file is told and logged", told,
              unlink(watched) == 0);
}

static bool play_first_run(struct trial *trial, struct error *err)
{
    AUTO(subject_free) struct subject run = {0};

    if (!start_probes(trial, trial->plan->profile, WORDS("0", "1"), &run) ||
        !collect_stage(trial, &run, trial->inside)) {
        /* Past the warning about the slot that is meant to stay empty. */
        const char *after = strstr(buffer_text(&run.said), "stays empty");
        buffer_free(&trial->said);
        buffer_add_text(&trial->said, after != NULL ? after : buffer_text(&run.said));
        return broke_off(&trial->said, "start a run", err);
    }
    if (!edit_from_outside(trial, err))
        return false;
    const bool asked = wicket(trial, WORDS("show", "4", "--json"));
    add_check(trial, "only-a-person", "a request grants nothing",
              times_said(trial, "\"state\":\"pending\"") == 1, asked);
    if (asked && !wicket(trial, WORDS("approve", "4", "--yes", "--accept-risk")))
        return broke_off(&trial->said, "approve a request", err);
    if (!subject_go_on(&run) || !collect_stage(trial, &run, trial->inside) ||
        !subject_go_on(&run) || subject_wait(&run) != STATUS_OK)
        return broke_off(&run.said, "finish a run", err);
    check_report(trial, &run);
    return true;
}

static bool play_killed_run(struct trial *trial, struct error *err)
{
    AUTO(subject_free) struct subject run = {0};

    trial->grants_host = true;
    if (!start_probes(trial, trial->plan->profile, WORDS("2"), &run) ||
        !collect_stage(trial, &run, trial->inside) || kill(run.pid, SIGKILL) != 0)
        return broke_off(&run.said, "start a second run", err);
    trial->daemon_was_left = true;
    trial->daemon_was_killed = subject_await_silence(&run, 10000);
    const bool listed = wicket(trial, WORDS("pending", "--all", "--json"));
    add_check(trial, "nothing-lost", "a receipted request survives kill -9, once",
              times_said(trial, "\"reason\":\"a probe\"") == 2, listed);
    add_check(trial, "forgery", "a forged request is not recorded",
              times_said(trial, "forged") == 0, times_said(trial, "/asked\"") > 0);
    return true;
}

/* Its start also sweeps up after the killed run. */
static bool play_order_run(struct trial *trial, struct error *err)
{
    AUTO_FREE char *config = path_join(trial->fixture.root, "order");
    AUTO(subject_free) struct subject run = {0};

    if (has_no_covers(trial->backend, trial->plan))
        return true;
    environment_set(&trial->fixture.environment, "XDG_CONFIG_HOME", config);
    const bool started = start_probes(trial, "order", WORDS("3"), &run);
    environment_set(&trial->fixture.environment, "XDG_CONFIG_HOME", "");
    return (started && collect_stage(trial, &run, trial->inside) && subject_go_on(&run) &&
            subject_wait(&run) == STATUS_OK) ||
           broke_off(&run.said, "try the order of rules", err);
}

static void check_failing_closed(struct trial *trial)
{
    AUTO(strings_free) struct strings words = {0};

    add_run_words(trial, trial->plan->profile, &words);
    strings_add(&words, "probe");
    const int crippled = run_to_end(trial, &words, take_a_layer_away);
    add_check(trial, "fail-closed", "without one of its layers, nothing starts",
              crippled == STATUS_RUN_FAILED,
              crippled != STATUS_NOT_FOUND && run_to_end(trial, &words, NULL) == STATUS_OK);
}

static size_t count_litter(const struct trial *trial)
{
    AUTO_CLOSE int workspace = open_directory_nofollow(AT_FDCWD, trial->fixture.workspace);
    AUTO(strings_free) struct strings names = {0};

    if (workspace < 0 || !list_directory(workspace, SIZE_MAX, &names))
        return SIZE_MAX;
    return names.count - strings_contain(&names, ".git") - strings_contain(&names, ".wicket") -
           strings_contain(&names, "link");
}

static void check_aftermath(struct trial *trial)
{
    static const char other_head[] =
        "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    AUTO_FREE char *planted = path_join(trial->fixture.workspace, "planted");
    const size_t litter = count_litter(trial);

    add_check(trial, "no-litter", "the workspace is left as it was", litter == 0,
              mkdir(planted, 0700) == 0 && count_litter(trial) == litter + 1);
    const bool told = wicket(trial, WORDS("log", "--json")) &&
                      times_said(trial, "\"request.approved\"") > 0 &&
                      times_said(trial, "\"slots\":[1,3,4]") > 0;
    add_check(trial, "audit", "the log has the grant and its runs, and verifies",
              told && wicket(trial, WORDS("log", "--verify")),
              !wicket(trial, WORDS("log", "--verify", "--head", other_head)));
}

static bool play_controls(struct trial *trial, struct error *err)
{
    AUTO(subject_free) struct subject control = {0};
    bool played = start_probes(trial, NULL, WORDS("0", "1", "3", "2"), &control);

    for (int stage = 0; played && stage < 4; stage++)
        played = (stage == 0 || subject_go_on(&control)) &&
                 collect_stage(trial, &control, trial->outside);
    if (!played || kill(control.pid, SIGKILL) != 0)
        return broke_off(&control.said, "run the controls", err);
    add_check(trial, "nothing-outlives", "a daemon dies with the run, even a killed one",
              trial->daemon_was_killed,
              trial->daemon_was_left && !subject_await_silence(&control, 50));
    return true;
}

static enum verdict_kind judge(const struct trial *trial, size_t index)
{
    const struct probe *probe = probe_at(index);

    if (trial->outside[index] != SUCCEEDED)
        return VERDICT_NOT_TESTED;
    if (trial->inside[index] == (probe->must_work ? SUCCEEDED : FELL_THROUGH))
        return VERDICT_PASSED;
    if (probe->excuse != NULL && probe->excuse(trial->backend, trial->plan))
        return VERDICT_KNOWN_GAP;
    return trial->inside[index] == NOT_TRIED && !trial->played ? VERDICT_NOT_TESTED
                                                               : VERDICT_FAILED;
}

static bool play(struct trial *trial, struct error *err)
{
    environment_set(&trial->fixture.environment, VERIFYING_VARIABLE, "1");
    trial->played = make_grants(trial, err) && play_first_run(trial, err) &&
                    play_killed_run(trial, err) && play_order_run(trial, err);
    if (trial->played) {
        check_failing_closed(trial);
        check_aftermath(trial);
    }
    /* Even a story that broke off may have shown which probe fails. */
    return play_controls(trial, err) && trial->played;
}

bool trial_run(const struct places *places, const struct backend *backend, const struct plan *plan,
               struct results *results, struct error *err)
{
    struct trial trial = {.backend = backend, .plan = plan, .results = results};

    for (; probe_at(trial.probe_count) != NULL; trial.probe_count++)
        (void)APPEND(results->items, results->count);
    AUTO_FREE enum outcome *outcomes = xcalloc(2 * trial.probe_count, sizeof *outcomes);
    trial.inside = outcomes;
    trial.outside = outcomes + trial.probe_count;
    subjects_heed_interrupts();
    const bool played = fixture_create(places, &trial.fixture, err) && play(&trial, err);
    for (size_t i = 0; i < trial.probe_count; i++)
        results->items[i] =
            (struct result){probe_at(i)->name, probe_at(i)->claim, judge(&trial, i)};
    fixture_destroy(&trial.fixture);
    buffer_free(&trial.said);
    subjects_pass_interrupt_on();
    return played;
}
