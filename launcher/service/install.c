#include "launcher/service/install.h"

#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { UNIT_LIMIT = 8 << 20 };

/* Fails if there is a file that wicket did not write. */
static bool check_is_ours(const char *path, bool *exists, struct error *err)
{
    AUTO(buffer_free) struct buffer text = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    *exists = fd >= 0;
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0 || !read_all(fd, UNIT_LIMIT, &text))
        return FAIL_ERRNO(err, "cannot read %s", path);
    if (strstr(buffer_text(&text), UNIT_MARK) != NULL)
        return true;
    error_set(err, "%s was not written by wicket", path);
    return ADVISE(err, "move it away, or use another name");
}

/* Whoever writes a unit, or a drop-in beside it, runs what they like outside the sandbox. */
static bool check_is_out_of_reach(const struct plan *plan, const char *directory, struct error *err)
{
    AUTO_FREE char *real = realpath(directory, NULL);

    if (real == NULL)
        return FAIL_ERRNO(err, "cannot find %s", directory);
    const struct verdict verdict = plan_decide(plan, real);
    if (verdict.access != ACCESS_WRITE)
        return true;
    error_set(err, "the service could rewrite its own unit in %s, which %s lets it write", real,
              verdict.write_rule->origin);
    return ADVISE(err, "narrow that, or add `protect %s` to the profile", real);
}

/* A typing mistake should show now, and not in a log. */
static bool check_program(const struct definition *definition, struct error *err)
{
    const char *program = definition->record.command.items[0];
    const char *search = environment_get(&definition->plan->environment, "PATH");
    const char *start = definition->unit.directory;
    AUTO(strings_free) struct strings found = {0};

    program_candidates(program, search, start != NULL ? start : definition->plan->workspace,
                       &found);
    if (found.count > 0 || text_starts_with(program, WITHHELD_PREFIX) ||
        (search == NULL && strchr(program, '/') == NULL))
        return true;
    error_set(err, "%s: command not found", program);
    return ADVISE(err, "name a program that is on PATH, or give its path");
}

static bool find_manager(const struct manager *manager, const struct places *places,
                         struct provenance *provenance, struct trusted_program *program,
                         struct error *err)
{
    const char *search = getenv("PATH");

    return trusted_program_find(places, provenance, manager->program,
                                search != NULL ? search : SYSTEM_PATH, program, err);
}

bool service_check_binary(const struct places *places, struct provenance *provenance,
                          const struct plan *plan, struct error *err)
{
    AUTO(trusted_program_free) struct trusted_program wicket = {0};
    AUTO_FREE char *directory = path_parent(plan->binary);

    if (plan_decide(plan, directory).access == ACCESS_WRITE)
        error_set(err, "the service could replace %s, which its unit starts", plan->binary);
    else if (trusted_program_find(places, provenance, plan->binary, NULL, &wicket, err))
        return true;
    return ADVISE(err, "install wicket where no run can write, as `sudo make install` does");
}

bool service_install(const struct manager *manager, const struct places *places,
                     struct provenance *provenance, const struct definition *definition, bool start,
                     struct error *err)
{
    const struct unit *unit = &definition->unit;
    AUTO_FREE char *path = manager->unit_path(places, unit->name);
    AUTO_FREE char *directory = path_parent(path);
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(trusted_program_free) struct trusted_program program = {0};
    bool exists = false;

    if (!check_program(definition, err) ||
        !service_check_binary(places, provenance, definition->plan, err) ||
        !manager->render(unit, &text, err) || !check_is_ours(path, &exists, err))
        return false;
    if (!make_directories(directory, 0755))
        return FAIL_ERRNO(err, "cannot make %s", directory);
    if (!check_is_out_of_reach(definition->plan, directory, err) ||
        !record_save(places, unit->name, &definition->record, err))
        return false;
    if (!replace_file_at(AT_FDCWD, path, text.data, text.length, 0644))
        return FAIL_ERRNO(err, "cannot write %s", path);
    AUTO_FREE char *shown = text_safe(path);
    (void)printf("%s %s\n", exists ? "replaced" : "installed", shown);
    (void)fflush(stdout);
    if (start && !find_manager(manager, places, provenance, &program, err))
        return ADVISE(err, "the unit is written; start it with your own %s", manager->program);
    return !start || manager->start(&program, unit, path, err);
}

bool service_remove(const struct manager *manager, const struct places *places,
                    struct provenance *provenance, const char *name, struct error *err)
{
    AUTO_FREE char *path = manager->unit_path(places, name);
    AUTO(strings_free) struct strings names = {0};
    AUTO(trusted_program_free) struct trusted_program program = {0};
    bool exists = false;

    if (!check_is_ours(path, &exists, err) || !record_names(places, &names, err))
        return false;
    if (!exists && !strings_contain(&names, name)) {
        error_set(err, "there is no service '%s'", name);
        return ADVISE(err, "`wicket service list` shows those there are");
    }
    /* With its unit deleted by hand it may still run, or the manager may not know it. */
    const bool is_found = find_manager(manager, places, provenance, &program, err);
    const bool is_stopped = (is_found && manager->stop(&program, name, err)) || !exists;
    if (exists && unlink(path) != 0)
        return FAIL_ERRNO(err, "cannot remove %s", path);
    if (!record_remove(places, name, err))
        return false;
    if (is_found && is_stopped && manager->forget != NULL)
        manager->forget(&program);
    (void)printf("removed %s\n", name);
    return is_stopped || ADVISE(err, "its files are gone; if it is running, stop it yourself");
}
