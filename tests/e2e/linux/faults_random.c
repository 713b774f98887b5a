/*
 * SIGKILL at a random moment, for a random one of the processes that this test started. The seed
 * fixes the choices; what they hit also depends on the machine's pace.
 */
#include "common/file.h"
#include "common/text.h"
#include "tests/soak/drill.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { USUAL_ROUNDS = 12, LIST_SIZE_LIMIT = 1 << 16 };

enum part { PART_ASKING, PART_APPROVING, PART_NEXT, PARTS };

struct sniper {
    struct drill *drill;
    /* In microseconds. It shrinks after a miss and grows after a hit, to stay near a part's end. */
    unsigned longest_delay[PARTS];
    unsigned hits[PARTS];
};

static void add_descendants(const char *pid, struct strings *pids)
{
    AUTO_FREE char *path = xasprintf("/proc/%s/task", pid);
    AUTO_CLOSE int tasks = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strings_free) struct strings threads = {0};

    if (tasks < 0 || !list_directory(tasks, SIZE_MAX, &threads))
        return;
    for (size_t i = 0; i < threads.count; i++) {
        AUTO_FREE char *name = xasprintf("%s/children", threads.items[i]);
        AUTO(buffer_free) struct buffer list = {0};
        char *rest = NULL;

        if (!read_file_nofollow(tasks, name, LIST_SIZE_LIMIT, &list))
            continue;
        for (char *child = strtok_r(list.data, " ", &rest); child != NULL;
             child = strtok_r(NULL, " ", &rest)) {
            strings_add(pids, child);
            add_descendants(child, pids);
        }
    }
}

/* Through a descriptor, and only if it is still ours then: an id may pass to a stranger. */
static bool kill_descendant(const char *pid)
{
    AUTO(strings_free) struct strings ours = {0};
    AUTO_FREE char *program = xasprintf("/proc/%s/exe", pid);
    int64_t number = 0;
    char first = 0;

    assert_true(text_to_number(pid, 1, INT32_MAX, &number));
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, (pid_t)number, 0);
    add_descendants("self", &ours);
    const bool has_ended = readlink(program, &first, 1) < 0 && errno == ENOENT;
    return process >= 0 && strings_contain(&ours, pid) && !has_ended &&
           syscall(SYS_pidfd_send_signal, process, SIGKILL, NULL, 0) == 0;
}

/* The first process in half of the cases, all of them in an eighth, and else any one. */
static bool shoot(struct drill *drill)
{
    AUTO(strings_free) struct strings pids = {0};
    const unsigned choice = drill_random(drill, 8);
    const unsigned any = drill_random(drill, 1000);
    bool hit = false;

    add_descendants("self", &pids);
    for (size_t i = 0; i < pids.count; i++) {
        if (choice == 0 || i == (choice <= 4 ? 0 : any % pids.count))
            hit = kill_descendant(pids.items[i]) || hit;
    }
    return hit;
}

static bool shoot_during(struct sniper *sniper, enum part part)
{
    unsigned *longest = &sniper->longest_delay[part];
    const unsigned delay = drill_random(sniper->drill, *longest);
    const struct timespec pause = {delay / 1000000, (long)(delay % 1000000) * 1000};

    assert_int_equal(nanosleep(&pause, NULL), 0);
    const bool hit = shoot(sniper->drill);
    *longest = hit ? *longest + *longest / 32 : *longest - *longest / 8;
    sniper->hits[part] += hit;
    return hit;
}

/* Returns whether any process was killed. */
static bool play_round(struct sniper *sniper)
{
    struct drill *drill = sniper->drill;
    const bool spares_the_run = drill_random(drill, 5) == 0;
    const bool approves = spares_the_run || drill_random(drill, 3) == 0;

    drill_begin(drill);
    struct job *job = drill_start_asking(drill);
    bool hit = !spares_the_run && shoot_during(sniper, PART_ASKING);
    (void)drill_await(drill, job);
    if (approves && (job = drill_start_approving(drill)) != NULL) {
        hit = shoot_during(sniper, PART_APPROVING) || hit;
        (void)drill_await_approval(drill, job);
    }
    if (drill_random(drill, 3) == 0) {
        job = drill_start_next(drill);
        hit = shoot_during(sniper, PART_NEXT) || hit;
        (void)drill_await(drill, job);
    }
    drill_end(drill);
    return hit;
}

static void play(struct drill *drill, unsigned rounds)
{
    struct sniper sniper = {.drill = drill, .longest_delay = {40000, 10000, 20000}};

    if (access("/proc/thread-self/children", R_OK) != 0)
        skip_because("this kernel does not list a process's children");
    for (unsigned disturbed = 0; disturbed < rounds; disturbed += play_round(&sniper))
        assert_true(drill->round < 100 + 10 * rounds);
    print_message("%u rounds with a kill, of %u: %u in a run that asks, %u in an approval, %u in "
                  "the next start\n",
                  rounds, drill->round, sniper.hits[PART_ASKING], sniper.hits[PART_APPROVING],
                  sniper.hits[PART_NEXT]);
}

static void random_kills_break_no_promise(void **state)
{
    play(*state, drill_soak_rounds() > 0 ? drill_soak_rounds() : USUAL_ROUNDS);
}

static void random_kills_break_no_promise_on_landlock(void **state)
{
    drill_use_landlock(*state);
    play(*state, drill_soak_rounds() / 5 + USUAL_ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRILL_TEST(random_kills_break_no_promise),
        DRILL_TEST(random_kills_break_no_promise_on_landlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
