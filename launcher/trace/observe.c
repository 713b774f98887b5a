#include "launcher/trace/observe.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/trace/noise.h"
#include "profiles/plan/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As much of a script as the kernel reads to find its interpreter. */
enum { SCRIPT_HEAD_SIZE = 256 };

enum access use_needs(enum use use)
{
    return use == USE_LOOK || use == USE_READ || use == USE_EXECUTE ? ACCESS_READ : ACCESS_WRITE;
}

bool use_changes_parent(enum use use)
{
    return use == USE_REMOVE || use == USE_REPLACE;
}

bool use_makes(enum use use)
{
    return use == USE_CREATE || use == USE_MAKE || use == USE_REPLACE;
}

char *trace_meant_path(const struct plan *plan, const char *path)
{
    const char *rest = path_beneath(path, plan->private_home);

    if (rest == NULL || plan_decide(plan, path).access < ACCESS_WRITE)
        return xstrdup(path);
    return path_clean(plan->home, rest);
}

/* Without a root of its own, this process sees the host, and must keep to what the run may. */
static bool may_look(const struct launch *launch, const char *path)
{
    const struct plan *plan = launch->plan;

    for (size_t i = 0; !launch->backend->mounts_root && i < plan->link_count; i++) {
        if (strcmp(plan->links[i].path, path) == 0)
            return true;
    }
    return launch->backend->mounts_root || plan_decide(plan, path).access >= ACCESS_READ;
}

static char *link_target(const struct launch *launch, const char *path)
{
    char target[PATH_MAX];
    const ssize_t length = may_look(launch, path) ? readlink(path, target, sizeof target) : -1;

    return length > 0 ? xstrndup(target, (size_t)length) : NULL;
}

/* Follows the links that can be seen. NULL for a loop, and for what leads through /proc. */
static char *resolve(const struct launch *launch, const char *spelled, bool follows_last_link)
{
    AUTO_FREE char *reached = xstrdup("/");
    AUTO_FREE char *remaining = xstrdup(spelled);
    int links = 0;

    for (const char *rest = remaining; *(rest += strspn(rest, "/")) != '\0';) {
        AUTO_FREE char *name = xstrndup(rest, strcspn(rest, "/"));
        AUTO_FREE char *next = path_clean(reached, name);
        rest += strlen(name);
        if (path_within(next, "/proc") || strlen(next) >= PATH_MAX || links > TREE_LINK_LIMIT)
            return NULL;
        AUTO_FREE char *target =
            *rest != '\0' || follows_last_link ? link_target(launch, next) : NULL;
        if (target == NULL) {
            free_indirect(&reached);
            reached = take_pointer(&next);
            continue;
        }
        char *redirected = xasprintf("%s%s", target, rest);
        free_indirect(&remaining);
        rest = remaining = redirected;
        if (target[0] == '/')
            reached[1] = '\0';
        links++;
    }
    return take_pointer(&reached);
}

static bool exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0;
}

static bool is_in_private_tmp(const struct launch *launch, const char *path, struct verdict verdict)
{
    return launch->backend->private_tmp && path_within(path, "/tmp") && verdict.read_rule == NULL;
}

/* Whether the run has made the entry of /tmp that holds `path`, or makes it with this call. */
static bool is_own_temporary(const struct launch *launch, const char *path, enum use use)
{
    const struct plan *plan = launch->plan;
    const char *rest = path_beneath(path, "/tmp");
    AUTO_FREE char *top = xasprintf("/tmp/%.*s", (int)strcspn(rest, "/"), rest);

    if (rest[0] == '\0')
        return true;
    /* Then wicket made it, as the way to something that is allowed. */
    for (size_t i = 0; i < plan->rule_count; i++) {
        if (rule_allows(plan->rules[i].kind) && path_within(plan->rules[i].path, top))
            return false;
    }
    if (!use_makes(use) || strcmp(path, top) != 0)
        return exists(top);
    /* Tools look for their directory before they make it, and the host may have its like. */
    attempts_forget(launch->attempts, top);
    return true;
}

static bool may_be_refused(const struct launch *launch, const char *path, enum use use)
{
    const struct verdict verdict = plan_decide(launch->plan, path);
    AUTO_FREE char *parent = path_parent(path);
    const char *needed = use_makes(use) ? parent : path;

    /* These two stand in front of the host's, so what is missing in them may exist there. */
    if (path_within(path, launch->plan->private_home) && verdict.access == ACCESS_WRITE)
        return !exists(needed);
    if (is_in_private_tmp(launch, path, verdict))
        return !is_own_temporary(launch, path, use) && !exists(needed);
    if (verdict.access >= use_needs(use))
        return use_changes_parent(use) && plan_decide(launch->plan, parent).access < ACCESS_WRITE;
    /* Without a root of its own, a run can see that anything is there. */
    if (!launch->backend->mounts_root)
        return use != USE_LOOK;
    return (use != USE_LOOK && use != USE_MAKE) || !exists(path);
}

/* Returns whether the run may be refused this. */
static bool note(const struct launch *launch, const char *path, enum use use)
{
    if (!may_be_refused(launch, path, use))
        return false;
    AUTO_FREE char *meant = trace_meant_path(launch->plan, path);
    if (!is_noise(launch->plan, meant, use_needs(use)) &&
        (strcmp(meant, path) == 0 || !is_home_furniture(launch->plan, meant)))
        attempts_add(launch->attempts, path, use);
    return true;
}

/* The absolute path after a script's #!, which the kernel opens with no further call; or NULL. */
static char *interpreter_of(const char *path)
{
    char head[SCRIPT_HEAD_SIZE + 1] = {0};
    struct stat status;

    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || pread(fd, head, SCRIPT_HEAD_SIZE, 0) < 0 || strncmp(head, "#!", 2) != 0)
        return NULL;
    const char *name = head + 2 + strspn(head + 2, " \t");
    return name[0] == '/' ? xstrndup(name, strcspn(name, " \t\n")) : NULL;
}

void trace_observe(const struct launch *launch, const char *spelled, enum use use,
                   bool follows_last_link)
{
    AUTO_FREE char *path = resolve(launch, spelled, follows_last_link);

    if (path == NULL || note(launch, path, use) || use != USE_EXECUTE)
        return;
    AUTO_FREE char *named = interpreter_of(path);
    AUTO_FREE char *interpreter = named != NULL ? resolve(launch, named, true) : NULL;
    if (interpreter != NULL)
        (void)note(launch, interpreter, USE_READ);
}
