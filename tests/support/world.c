#include "tests/support/world.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "tests/support/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *world_text(struct world *world, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    strings_adopt(&world->kept, text);
    return text;
}

void world_write(struct world *world, const char *path, const char *content)
{
    AUTO_FREE char *absolute = path_clean(world->workspace, path);
    AUTO_FREE char *parent = path_parent(absolute);

    assert_true(make_directories(parent, 0755));
    AUTO_CLOSE int fd = open(absolute, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_true(fd >= 0 && write_all(fd, content, strlen(content)));
}

struct outcome shell(struct world *world, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *script = xvasprintf(format, arguments);
    va_end(arguments);
    return job_finish(job_launch(world, script, false));
}

static char *single_quoted(const char *text)
{
    struct buffer quoted = {0};

    buffer_add_text(&quoted, "'");
    for (; *text != '\0'; text++)
        buffer_add(&quoted, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buffer_add_text(&quoted, "'");
    return buffer_take(&quoted);
}

const char *marked(struct world *world, const char *script)
{
    /* Builtins only, since some tests count processes; and the pipe may have no reader. */
    static const char mark[] = "[ \"$WICKET_RUN\" ] && [ -p /dev/stderr ] && { trap : PIPE; "
                               "printf \"" START_MARK_FORMAT "\" >&2; trap - PIPE; }; :";
    AUTO_FREE char *quoted = single_quoted(world_text(world, "%s; %s", mark, script));

    return world_text(world, "sh -c %s", quoted);
}

const char *in_sandbox(struct world *world, const char *options, const char *script)
{
    return world_text(world,
                      "wicket run --quiet --env W --env X --env ROOT --env ASAN_OPTIONS %s -- %s",
                      options != NULL ? options : "", marked(world, script));
}

struct outcome sandboxed(struct world *world, const char *options, const char *script)
{
    return shell(world, "%s", in_sandbox(world, options, script));
}

static void pass_variable(struct world *world, const char *name)
{
    const char *value = getenv(name);

    if (value != NULL)
        environment_set(&world->environment, name, value);
}

static void set_environment(struct world *world)
{
    static const char *const overriding[] = {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
                                             "WICKET_RUN", "GIT_CONFIG_GLOBAL"};
    struct strings *environment = &world->environment;
    const char *tools = getenv("WICKET_TEST_BIN");

    if (tools == NULL)
        fail_msg("%s", "start the tests with `make test`");
    environment_set(environment, "PATH",
                    world_text(world, "%s:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin", tools));
    environment_set(environment, "HOME", world->home);
    environment_set(environment, "W", world->workspace);
    environment_set(environment, "X", world->outside);
    environment_set(environment, "ROOT", world->root);
    environment_set(environment, "TERM", "xterm");
    environment_set(environment, "LANG", "C.UTF-8");
    pass_variable(world, "FIXTURES");
    pass_variable(world, "ASAN_OPTIONS");
    pass_variable(world, "WICKET_VERIFYING");
    assert_int_equal(setenv("HOME", world->home, 1), 0);
    for (size_t i = 0; i < COUNT_OF(overriding); i++)
        assert_int_equal(unsetenv(overriding[i]), 0);
}

int world_setup(void **state)
{
    /* Not in /tmp, which a run has its own copy of. */
    char template[] = "/var/tmp/wicket-world.XXXXXX";
    struct world *world = xcalloc(1, sizeof *world);

    (void)signal(SIGPIPE, SIG_IGN);
    (void)umask(022);
    assert_non_null(mkdtemp(template));
    world->root = realpath(template, NULL);
    assert_non_null(world->root);
    world->home = path_join(world->root, "home");
    world->workspace = path_join(world->home, "project");
    world->outside = path_join(world->root, "outside");
    *state = world;

    set_environment(world);
    assert_true(make_directories(world->outside, 0755));
    world_write(world, "../.gitconfig", "[user]\n\tname = Test User\n\temail = test@example.com\n");
    world_write(world, "README", "a project\n");
    assert_ok(shell(world, "git init -q -b main && git add README && git commit -qm first"));
    return 0;
}

int world_teardown(void **state)
{
    struct world *world = *state;

    for (size_t i = 0; i < world->job_count; i++)
        job_free(world->jobs[i]);
    /* What was just killed may write a moment longer. */
    bool removed = remove_tree_at(AT_FDCWD, world->root);
    for (int attempt = 0; !removed && attempt < 100; attempt++) {
        (void)poll(NULL, 0, 20);
        removed = remove_tree_at(AT_FDCWD, world->root);
    }
    if (!removed)
        print_error("cannot remove %s: %s\n", world->root, strerror(errno));
    strings_free(&world->environment);
    strings_free(&world->kept);
    free(world->jobs);
    free(world->root);
    free(world->home);
    free(world->workspace);
    free(world->outside);
    free(world);
    return removed ? 0 : -1;
}
