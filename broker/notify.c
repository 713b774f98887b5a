#include "broker/notify.h"

#include "common/config.h"
#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "profiles/explain/explain.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 60
#define PLAN_SIZE_LIMIT ((size_t)64 << 20)
#define SHOWN_TARGET_LIMIT 200

/* Where the agent may have left a program of its own. */
struct writable {
    const char *workspace;
    struct plan plan; /* empty once the run is gone */
};

static void writable_free(struct writable *writable)
{
    plan_free(&writable->plan);
}

static bool load_plan(const struct places *places, const char *run, struct plan *plan,
                      struct error *err)
{
    AUTO_FREE char *directory = places_run_directory(places, run);
    AUTO_FREE char *path = path_join(directory, PLAN_FILE);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO(buffer_free) struct buffer text = {0};
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0 || !read_all(fd, PLAN_SIZE_LIMIT, &text))
        return FAIL_ERRNO(err, "cannot read %s", path);
    return plan_deserialize(buffer_text(&text), text.length, plan, err);
}

static bool is_writable(const struct writable *writable, const char *path)
{
    return path_within(path, writable->workspace) ||
           plan_decide(&writable->plan, path).access == ACCESS_WRITE;
}

/* Absolute and present, with neither its spelling nor its real path in the agent's hands. */
static bool is_trusted(const struct writable *writable, const char *path)
{
    if (path[0] != '/')
        return false;
    AUTO_FREE char *spelled = path_clean("/", path);
    AUTO_FREE char *real = realpath(path, NULL);
    return real && !is_writable(writable, spelled) && !is_writable(writable, real);
}

/* A PATH often has the workspace in it, as .venv/bin or node_modules/.bin. */
static void trusted_directories(const struct writable *writable, struct strings *directories)
{
    const char *inherited = getenv("PATH");
    AUTO_FREE char *path = xstrdup(inherited ? inherited : "");
    char *rest = NULL;
    for (char *next = strtok_r(path, ":", &rest); next; next = strtok_r(NULL, ":", &rest))
        if (is_trusted(writable, next))
            strings_add_once(directories, next);
    strings_add_once(directories, "/usr/bin");
    strings_add_once(directories, "/bin");
}

static char *find_program(const struct places *places, const struct writable *writable,
                          const struct strings *directories, const char *name)
{
    AUTO(strings_free) struct strings candidates = {0};
    if (text_starts_with(name, "~/"))
        strings_adopt(&candidates, path_join(places->home, name + 2));
    else if (strchr(name, '/'))
        strings_add(&candidates, name);
    else
        for (size_t i = 0; i < directories->count; i++)
            strings_adopt(&candidates, path_join(directories->items[i], name));
    for (size_t i = 0; i < candidates.count; i++)
        if (is_trusted(writable, candidates.items[i]) && access(candidates.items[i], X_OK) == 0)
            return xstrdup(candidates.items[i]);
    return NULL;
}

/* It starts with wicket's own words, so that no program takes it for an option. */
static char *summarize(const char *workspace, const struct arrivals *arrivals)
{
    const char *target = arrivals->body.target;
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "request %" PRId64 " in %s: %s %.*s%s", arrivals->id, workspace,
                  kind_name(arrivals->body.kind), SHOWN_TARGET_LIMIT, target,
                  strlen(target) > SHOWN_TARGET_LIMIT ? "..." : "");
    if (arrivals->count > 1)
        buffer_printf(&text, " (and %zu more)", arrivals->count - 1);
    AUTO_FREE char *safe = text_safe(buffer_text(&text));

    /* Desktop notifiers read markup, and scripts may quote carelessly. */
    struct buffer inert = {0};
    for (const char *at = safe; *at; at++)
        if (strchr("<>&\"'`$", *at))
            buffer_printf(&inert, "\\x%02x", (unsigned)*at);
        else
            buffer_add(&inert, at, 1);
    return buffer_take(&inert);
}

static void build_environment(const struct strings *directories, struct strings *environment)
{
    for (char **variable = environ; *variable; variable++)
        strings_add(environment, *variable);
    AUTO(buffer_free) struct buffer path = {0};
    for (size_t i = 0; i < directories->count; i++)
        buffer_printf(&path, "%s%s", i > 0 ? ":" : "", directories->items[i]);
    environment_set(environment, "PATH", buffer_text(&path));
}

static _Noreturn void become_command(const char *program, char *const *words,
                                     char *const *environment)
{
    sigset_t none;
    int null = open("/dev/null", O_RDWR);
    if (null < 0 || dup2(null, 0) < 0 || dup2(null, 1) < 0 || dup2(null, 2) < 0 ||
        !close_descriptors_except(NULL, 0) || chdir("/") != 0 || sigemptyset(&none) != 0 ||
        sigprocmask(SIG_SETMASK, &none, NULL) != 0 || signal(SIGALRM, SIG_DFL) == SIG_ERR ||
        signal(SIGPIPE, SIG_DFL) == SIG_ERR)
        _exit(STATUS_FAILED);
    /* The alarm outlives the exec, so commands that hang do not pile up. */
    alarm(TIME_LIMIT_SECONDS);
    execve(program, words, environment);
    _exit(STATUS_CANNOT_EXECUTE);
}

/* As a grandchild in a session of its own: it has no terminal, and nobody has to reap it. */
static bool start_detached(const char *program, char *const *words, char *const *environment,
                           struct error *err)
{
    pid_t child = fork();
    if (child < 0)
        return FAIL_ERRNO(err, "cannot start %s", program);
    if (child == 0) {
        pid_t grandchild = setsid() < 0 ? -1 : fork();
        if (grandchild == 0)
            become_command(program, words, environment);
        _exit(grandchild < 0 ? STATUS_FAILED : STATUS_OK);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 || FAIL(err, "cannot start %s", program);
}

static bool start_command(const struct places *places, const char *workspace, const char *run,
                          const struct strings *words, struct error *err)
{
    AUTO(writable_free) struct writable writable = {.workspace = workspace};
    if (!load_plan(places, run, &writable.plan, err))
        return false;

    AUTO(strings_free) struct strings directories = {0};
    trusted_directories(&writable, &directories);
    AUTO_FREE char *program = find_program(places, &writable, &directories, words->items[0]);
    if (!program) {
        error_set(err, "%s is missing, or lies where the run can write", words->items[0]);
        return ADVISE(err, "correct the `notify` line in %s/config", places->config);
    }
    AUTO(strings_free) struct strings environment = {0};
    build_environment(&directories, &environment);
    return start_detached(program, words->items, environment.items, err);
}

enum notify_result notify_of_arrivals(const struct places *places, const char *workspace,
                                      const char *run, const struct arrivals *arrivals,
                                      struct error *err)
{
    AUTO(config_free) struct config config = {0};
    if (!config_load(places, &config, err))
        return NOTIFY_FAILED;
    if (config.notify.count == 0)
        return NOTIFY_UNWANTED;
    strings_adopt(&config.notify, summarize(workspace, arrivals));
    return start_command(places, workspace, run, &config.notify, err) ? NOTIFY_STARTED
                                                                      : NOTIFY_FAILED;
}
