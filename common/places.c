#include "common/places.h"

#include "common/memory.h"
#include "common/path.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* XDG says to ignore a variable that is not absolute. */
static char *find_place(const char *home, const char *variable, const char *fallback)
{
    const char *given = getenv(variable);
    AUTO_FREE char *base = path_clean(home, given != NULL && given[0] == '/' ? given : fallback);

    return path_join(base, "wicket");
}

bool places_find(struct places *places, struct error *err)
{
    const char *home = getenv("HOME");

    *places = (struct places){0};
    if (home == NULL || home[0] == '\0') {
        const struct passwd *user = getpwuid(getuid());
        home = user != NULL ? user->pw_dir : "";
    }
    if (home[0] != '/') {
        error_set(err, "HOME is not an absolute path");
        return ADVISE(err, "set HOME to your home directory");
    }
    places->home = path_clean("/", home);
    places->config = find_place(places->home, "XDG_CONFIG_HOME", ".config");
    places->state = find_place(places->home, "XDG_STATE_HOME", ".local/state");
    places->data = find_place(places->home, "XDG_DATA_HOME", ".local/share");
    return true;
}

void places_free(struct places *places)
{
    free(places->home);
    free(places->config);
    free(places->state);
    free(places->data);
    *places = (struct places){0};
}

char *places_run_directory(const struct places *places, const char *run)
{
    return xasprintf("%s/runs/%s", places->state, run);
}

/* Short, since the path of a Unix socket has to be. */
char *places_run_temp(const char *run)
{
    AUTO_FREE char *shared = realpath("/tmp", NULL);

    return xasprintf("%s/wicket-%s", shared != NULL ? shared : "/tmp", run);
}

bool inside_run(void)
{
    const char *run = getenv("WICKET_RUN");

    return run != NULL && run[0] != '\0';
}
