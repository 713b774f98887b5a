#include "launcher/network/variables.h"

#include "common/memory.h"

#include <stdlib.h>

static void set_unless_chosen(struct strings *environment, const char *name, const char *value)
{
    if (!environment_get(environment, name))
        environment_set(environment, name, value);
}

void variables_add_proxy(struct strings *environment, const char *url)
{
    /* These replace any that were passed in, which could hold the upstream proxy's password. */
    static const char *const names[] = {"HTTP_PROXY",  "http_proxy", "HTTPS_PROXY",
                                        "https_proxy", "ALL_PROXY",  "all_proxy"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        environment_set(environment, names[i], url);

    static const char loopback[] = "localhost,127.0.0.1,::1,0.0.0.0";
    environment_set(environment, "NO_PROXY", loopback);
    environment_set(environment, "no_proxy", loopback);

    set_unless_chosen(environment, "NODE_USE_ENV_PROXY", "1");
    if (!environment_get(environment, "GIT_SSH"))
        set_unless_chosen(environment, "GIT_SSH_COMMAND",
                          "ssh -o 'ProxyCommand=wicket connect %h %p'");
}

void variables_add_ssh_agent(struct strings *environment, const struct strings *sockets)
{
    const char *agent = getenv("SSH_AUTH_SOCK");
    if (!agent || sockets->count == 0)
        return;
    AUTO_FREE char *real = realpath(agent, NULL);
    if (real && strings_contain(sockets, real))
        set_unless_chosen(environment, "SSH_AUTH_SOCK", real);
}
