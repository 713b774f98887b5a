#include "tests/support/internet.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ISOLATED "WICKET_TEST_ISOLATED"

static void become_isolated(const char *program)
{
    AUTO_FREE char *isolate = xasprintf("%s/network/isolate", getenv("FIXTURES"));
    if (setenv(ISOLATED, "1", 1) == 0)
        (void)execl(isolate, isolate, program, (char *)NULL);
    _exit(STATUS_CANNOT_EXECUTE);
}

void internet_enter(const char *program)
{
    if (getenv(ISOLATED) || !getenv("FIXTURES"))
        return;
    pid_t trial = fork();
    if (trial == 0)
        become_isolated("true");
    int status = -1;
    if (trial > 0 && waitpid(trial, &status, 0) == trial && status == 0)
        become_isolated(program);
}

void internet_require(void)
{
    if (!getenv(ISOLATED))
        skip_because("this host cannot give the test a network namespace");
}

struct job *internet_start(struct world *world)
{
    internet_require();
    struct job *servers = job_start(world, "exec " PYTHON " -S \"$FIXTURES/network/servers.py\"");
    job_await(servers, "ready");
    return servers;
}

void internet_certify(struct world *world)
{
    static const char *const names[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
                                        "NODE_EXTRA_CA_CERTS"};
    assert_ok(shell(world, "\"$FIXTURES/network/certify\""));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        environment_set(&world->environment, names[i],
                        world_text(world, "%s/ca.pem", world->workspace));
}

struct outcome internet_seen(struct world *world)
{
    return assert_ok(shell(world, "cat \"$ROOT/seen\""));
}

pid_t proxy_of(struct world *world, const struct job *run)
{
    struct outcome found = shell(world, "until pgrep -P %d -xf 'wicket proxy'; do sleep 0.05; done",
                                 (int)job_pid(run));
    return (pid_t)strtol(assert_ok(found).out, NULL, 10);
}
