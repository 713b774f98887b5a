/* The generated SBPL against plan_decide(), on seeded random plans. */
#include "common/path.h"
#include "launcher/sandbox/seatbelt/sbpl.h"
#include "tests/support/plans.h"
#include "tests/support/sbpl_evaluator.h"

#include <string.h>

enum { ROUNDS = 600, MOST_RULES = 9, RULE_PATHS = 12 };

/* Rules name the first RULE_PATHS; the rest are only tried. */
static char paths[][16] = {"/",        "/a",       "/a/a",       "/a/b",   "/a/a/a", "/a/a/b",
                           "/a-",      "/a/a/a/a", "/a/a/a/a/a", "/a \")", "/ab",    "/b",
                           "/a/a/new", "/a/b/new", "/b/new",     "/new"};

struct trial {
    unsigned seed;
    enum precedence precedence;
    const struct plan *plan;
    const struct policy *policy;
};

static bool allows(const struct trial *trial, const char *operation, const char *path)
{
    return policy_allows(trial->policy, trial->precedence,
                         &(struct attempt){.operation = operation, .path = path});
}

static void expect(const struct trial *trial, const char *operation, const char *path, bool wanted)
{
    if (allows(trial, operation, path) != wanted)
        fail_msg("seed %u, precedence %d: %s on %s should be %s", trial->seed,
                 (int)trial->precedence, operation, path, wanted ? "allowed" : "denied");
}

static enum access access_to(const struct trial *trial, const char *path)
{
    return plan_decide(trial->plan, path).access;
}

static bool holds_access(const struct trial *trial, const char *path, enum access least,
                         enum access most)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const enum access access = access_to(trial, paths[i]);
        if (path_within(paths[i], path) && access >= least && access <= most)
            return true;
    }
    return false;
}

static void check_content(const struct trial *trial, const char *path)
{
    static const char *const reads[] = {"file-clone", "file-map-executable", "process-exec"};
    static const char *const writes[] = {"file-write-data", "file-write-mode", "file-link"};
    const enum access access = access_to(trial, path);
    const bool reads_it = access >= ACCESS_READ;

    expect(trial, "file-read-data", path, reads_it || strcmp(path, "/") == 0);
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        expect(trial, reads[i], path, reads_it);
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        expect(trial, writes[i], path, access == ACCESS_WRITE);
}

static void check_metadata(const struct trial *trial, const char *path)
{
    expect(trial, "file-read-metadata", path,
           strcmp(path, "/") == 0 || holds_access(trial, path, ACCESS_READ, ACCESS_WRITE));
}

/* A name may change only if all beneath it is writable, and the directory that it is in. */
static void check_names(const struct trial *trial, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    const bool is_free = strcmp(path, "/") != 0 && access_to(trial, parent) == ACCESS_WRITE &&
                         !holds_access(trial, path, ACCESS_NONE, ACCESS_READ);

    expect(trial, "file-write-unlink", path, is_free);
    expect(trial, "file-write-create", path, is_free);
}

static void check_sockets(const struct trial *trial, const char *path)
{
    const struct attempt attempt = {
        .operation = "network-outbound", .side = "remote", .protocol = "unix-socket", .path = path};
    const enum access access = access_to(trial, path);

    if (access != ACCESS_READ &&
        policy_allows(trial->policy, trial->precedence, &attempt) != (access == ACCESS_WRITE))
        fail_msg("seed %u: the socket %s", trial->seed, path);
}

static void fill_randomly(struct plan *plan, uint64_t seed)
{
    plan->rule_count = random_below(&seed, MOST_RULES + 1);
    for (size_t i = 0; i < plan->rule_count; i++)
        plan->rules[i] = (struct rule){
            .kind = (enum rule_kind)random_below(&seed, RULE_WATCH + 1),
            .path = paths[random_below(&seed, RULE_PATHS)],
            .type = PATH_DIRECTORY,
        };
}

static void check_random_plans(void (*check)(const struct trial *, const char *))
{
    struct rule rules[MOST_RULES];
    struct plan plan = {.rules = rules, .workspace = paths[1]};

    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        struct launch launch = {.plan = &plan};
        AUTO(sbpl_free) struct sbpl sbpl = {0};
        struct error err = {0};
        fill_randomly(&plan, seed);
        plan_regions(&plan, &launch.regions);
        sbpl_generate(&launch, &sbpl);
        regions_free(&launch.regions);
        AUTO(policy_free)
        struct policy *policy = policy_compile(buffer_text(&sbpl.text), &sbpl.parameters, &err);
        if (policy == NULL)
            fail_msg("seed %u: %s", seed, err.cause);
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            check(&(struct trial){seed, SPECIFIC_FIRST, &plan, policy}, paths[i]);
            check(&(struct trial){seed, ORDER_ONLY, &plan, policy}, paths[i]);
        }
    }
}

static void reading_and_writing_follow_the_plan(void **state)
{
    (void)state;
    check_random_plans(check_content);
}

static void metadata_is_open_on_ancestors_and_only_those(void **state)
{
    (void)state;
    check_random_plans(check_metadata);
}

static void no_rename_takes_a_path_out_of_its_rule(void **state)
{
    (void)state;
    check_random_plans(check_names);
}

static void sockets_are_open_where_writing_is_and_never_where_hidden(void **state)
{
    (void)state;
    check_random_plans(check_sockets);
}

/* The evaluator's own control, on the two cases that were reported from real Macs. */
static void the_evaluator_lets_a_specific_rule_beat_a_later_wildcard(void **state)
{
    (void)state;
    struct error err = {0};
    AUTO(policy_free)
    struct policy *policy = policy_compile(
        "(version 1) (begin (deny default)"
        "(allow file-read-data (subpath \"/a\")) (deny file-read* (subpath \"/a/b\"))"
        "(deny file-write-unlink (literal \"/a\")) (allow file-write*))",
        &(struct strings){0}, &err);
    assert_non_null(policy);
    const struct trial specific = {.precedence = SPECIFIC_FIRST, .policy = policy};
    const struct trial ordered = {.precedence = ORDER_ONLY, .policy = policy};

    expect(&specific, "file-read-data", "/a/b", true);
    expect(&ordered, "file-read-data", "/a/b", false);
    expect(&specific, "file-write-unlink", "/a", false);
    expect(&ordered, "file-write-unlink", "/a", true);
}

static void the_evaluator_refuses_what_apple_does(void **state)
{
    static const char *const bad[] = {
        "(version 1) (begin (deny default)",
        "(version 1) (begin (allow file-reed*))",
        "(version 1) (begin (allow file-read* (subpath (param \"UNSET\"))))",
        "(version 1) (begin (allow file-read* (subpath \"\")))",
        "(version 1) (begin (allow network-outbound (remote ip \"127.0.0.1:80\")))",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(policy_compile(bad[i], &(struct strings){0}, &(struct error){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_and_writing_follow_the_plan),
        cmocka_unit_test(metadata_is_open_on_ancestors_and_only_those),
        cmocka_unit_test(no_rename_takes_a_path_out_of_its_rule),
        cmocka_unit_test(sockets_are_open_where_writing_is_and_never_where_hidden),
        cmocka_unit_test(the_evaluator_lets_a_specific_rule_beat_a_later_wildcard),
        cmocka_unit_test(the_evaluator_refuses_what_apple_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
