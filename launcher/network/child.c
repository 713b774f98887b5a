#include "launcher/network/child.h"

#include "common/channel.h"
#include "common/memory.h"
#include "common/platform.h"
#include "launcher/network/proxy/upstream.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* These return an errno value, as posix_spawn() does. */

static int describe_streams(posix_spawn_file_actions_t *actions, int channel)
{
    int problem = posix_spawn_file_actions_adddup2(actions, channel, STDIN_FILENO);
    if (!problem)
        problem = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    return problem ? problem
                   : posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

/* In a session of its own, so that neither Ctrl-C nor the terminal itself is within its reach. */
static int describe_process(posix_spawnattr_t *attributes)
{
    sigset_t none;
    sigemptyset(&none);
    int problem = posix_spawnattr_setsigmask(attributes, &none);
    return problem
               ? problem
               : posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
}

static int spawn(pid_t *pid, const char *binary, int channel, char *const *environment)
{
    char name[] = "wicket";
    char subcommand[] = "proxy";
    char *const words[] = {name, subcommand, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    problem = posix_spawnattr_init(&attributes);
    if (!problem) {
        problem = describe_streams(&actions, channel);
        if (!problem)
            problem = describe_process(&attributes);
        if (!problem)
            problem = posix_spawn(pid, binary, &actions, &attributes, words, environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool start_process(struct child *child, struct error *err)
{
    AUTO_FREE char *binary = self_program();
    int ends[2];
    if (!binary || !socket_pair(ends))
        return FAIL_ERRNO(err, "cannot prepare to start it");
    child->channel = ends[0];
    AUTO_CLOSE int far_end = ends[1];

    AUTO(strings_free) struct strings environment = {0};
    /* libuv gives half of its threads to lookups, and a slow one holds its thread. */
    environment_set(&environment, "UV_THREADPOOL_SIZE", "8");
    upstream_copy_variables(&environment);
    pid_t pid = 0;
    errno = spawn(&pid, binary, far_end, environment.items);
    if (errno != 0)
        return FAIL_ERRNO(err, "cannot start %s", binary);
    child->pid = pid;
    return true;
}

static bool send_settings(int channel, const struct plan *plan, const char *authorization,
                          const struct listeners *listeners, int socket_source)
{
    struct proxy_settings settings = {.host_count = plan->host_count,
                                      .listener_count = listeners->count};
    (void)snprintf(settings.authorization, sizeof settings.authorization, "%s", authorization);
    if (!channel_send(channel, &settings, sizeof settings,
                      plan->port_count > 0 ? socket_source : -1))
        return false;
    for (size_t i = 0; i < plan->host_count; i++)
        if (!channel_send(channel, &plan->hosts[i], sizeof plan->hosts[i], -1))
            return false;
    for (size_t i = 0; i < listeners->count; i++) {
        const struct open_listener *listener = &listeners->items[i];
        if (!channel_send(channel, &listener->settings, sizeof listener->settings, listener->fd))
            return false;
    }
    return true;
}

bool child_start(struct child *child, const struct plan *plan, const char *authorization,
                 const struct listeners *listeners, int socket_source, struct error *err)
{
    if (!start_process(child, err))
        return false;
    return send_settings(child->channel, plan, authorization, listeners, socket_source) ||
           FAIL_ERRNO(err, "cannot send it its settings");
}

void child_stop(struct child *child)
{
    if (child->pid <= 0)
        return;
    (void)kill(child->pid, SIGKILL);
    while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
}
