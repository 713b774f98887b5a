#include "launcher/network/variables.h"

#include "common/memory.h"

#include <stdlib.h>
#include <strings.h>

#define LOOPBACK "localhost,127.0.0.1,::1,0.0.0.0"

static const char *const names[] = {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy",
                                    "ALL_PROXY",  "all_proxy",  "NO_PROXY",    "no_proxy"};

static void set_unless_chosen(struct strings *environment, const char *name, const char *value)
{
    if (!environment_get(environment, name))
        environment_set(environment, name, value);
}

void variables_for_run(struct strings *environment, const char *url)
{
    /* These replace any that were passed in, which could hold the upstream proxy's password. */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        environment_set(environment, names[i],
                        strcasecmp(names[i], "no_proxy") == 0 ? LOOPBACK : url);
    set_unless_chosen(environment, "NODE_USE_ENV_PROXY", "1");
    if (!environment_get(environment, "GIT_SSH"))
        set_unless_chosen(environment, "GIT_SSH_COMMAND",
                          "ssh -o 'ProxyCommand=wicket connect %h %p'");
}

void variables_for_proxy(struct strings *environment)
{
    /* libuv gives half of its threads to lookups, and a slow one holds its thread. */
    environment_set(environment, "UV_THREADPOOL_SIZE", "8");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value != NULL)
            environment_set(environment, names[i], value);
    }
}
