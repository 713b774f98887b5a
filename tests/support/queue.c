#include "tests/support/queue.h"

#include "common/clock.h"
#include "profiles/plan/workspace.h"
#include "schema/store/requests.h"
#include "schema/store/runs.h"
#include "schema/store/submit.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

static void random_hex(char *text, size_t digits)
{
    uint8_t bytes[16];
    randombytes_buf(bytes, digits / 2);
    sodium_bin2hex(text, digits + 1, bytes, digits / 2);
}

static void submit(struct store *store, const char *run, const struct asking *asking)
{
    struct error err = {0};
    char nonce[33];
    random_hex(nonce, sizeof nonce - 1);
    struct submission submission = {.run = run, .kind = asking->kind, .target = asking->target};
    if (asking->reason != NULL) {
        submission.reason = asking->reason;
        submission.nonce = nonce;
        submission.file = nonce;
        submission.file_length = strlen(nonce);
    }
    struct submit_result result;
    if (!request_submit(store, &submission, &result, &err))
        fail_msg("%s", err.cause);
    assert_int_equal(result.outcome, SUBMIT_RECORDED);
}

static void make_run(const struct workspace *workspace, const struct asking *first, struct run *run)
{
    *run = (struct run){
        .workspace = xstrdup(workspace->path),
        .identity = xstrdup(workspace->identity),
        .scope = xstrdup(workspace->scope),
        .profile = xstrdup(first->profile != NULL ? first->profile : "default"),
        .backend = xstrdup("namespaces"),
        .service = xstrdup_or_null(first->service),
        .pid = getpid(),
        .started_at = clock_now(),
    };
    random_hex(run->id, RUN_ID_LENGTH);
    strings_add(&run->command, "agent");
    strings_add(&run->command, "--task");
    strings_add(&run->command, "a b");
}

void queue_all(struct world *world, const struct asking *askings)
{
    struct error err = {0};
    AUTO(places_free) struct places places = {0};
    AUTO(workspace_free) struct workspace workspace = {0};
    AUTO(run_free) struct run run = {0};
    const char *directory = askings->workspace != NULL ? askings->workspace : world->workspace;
    assert_true(sodium_init() >= 0);
    if (!places_find(&places, &err) ||
        !workspace_find(&places, NULL, directory, &workspace, &err)) {
        fail_msg("%s", err.cause);
        return;
    }
    make_run(&workspace, askings, &run);

    AUTO(store_close) struct store *store = store_open(&places, STORE_FULL, &err);
    if (store == NULL || run_start(store, &run, NULL, 0, NULL, &err) != START_RECORDED)
        fail_msg("%s", err.cause);
    for (const struct asking *asking = askings; asking->target != NULL; asking++)
        submit(store, run.id, asking);
    if (!run_finish(store, run.id, 0, NULL, true, &err))
        fail_msg("%s", err.cause);
}

const char *outside_directory(struct world *world, const char *name)
{
    const char *path = world_text(world, "%s/%s", world->outside, name);
    world_write(world, world_text(world, "%s/rows.csv", path), "1,2\n");
    return path;
}

const char *request_field(struct world *world, int id, const char *key)
{
    struct outcome shown = assert_ok(shell(world, "wicket show %d --json", id));
    json_t *request = json_loads(shown.out, 0, NULL);
    assert_non_null(request);
    const json_t *value = json_object_get(request, key);
    const char *text =
        world_text(world, "%s", json_is_string(value) ? json_string_value(value) : "");
    if (json_is_object(value))
        text =
            world_text(world, "%s %s", json_text_at(value, "kind"), json_text_at(value, "target"));
    json_decref(request);
    return text;
}

const char *queue_read(struct world *world, const char *name)
{
    const char *path = outside_directory(world, name);
    QUEUE(world, ASK(KIND_READ, path));
    return path;
}

void job_answer(struct job *job, const char *question, const char *keys)
{
    job_await(job, question);
    job_type(job, keys);
}
