#include "launcher/trace/observe.h"

#include "common/memory.h"
#include "common/path.h"
#include "launcher/trace/noise.h"
#include "profiles/tree.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum access use_needs(enum use use)
{
    return use == USE_LOOK || use == USE_READ ? ACCESS_READ : ACCESS_WRITE;
}

bool use_changes_parent(enum use use)
{
    return use == USE_REMOVE || use == USE_REPLACE;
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

    for (size_t i = 0; !launch->backend->own_root && i < plan->link_count; i++) {
        if (strcmp(plan->links[i].path, path) == 0)
            return true;
    }
    return launch->backend->own_root || plan_decide(plan, path).access >= ACCESS_READ;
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

/* The private home and /tmp, which stand in front of the host's. */
static bool is_private(const struct launch *launch, const char *path, struct verdict verdict)
{
    if (path_within(path, launch->plan->private_home))
        return verdict.access == ACCESS_WRITE;
    return launch->backend->own_root && path_within(path, "/tmp") && verdict.read_rule == NULL;
}

static bool may_be_refused(const struct launch *launch, const char *path, enum use use)
{
    const struct verdict verdict = plan_decide(launch->plan, path);
    const bool makes = use == USE_CREATE || use == USE_MAKE || use == USE_REPLACE;
    AUTO_FREE char *parent = path_parent(path);

    if (is_private(launch, path, verdict))
        return !exists(makes ? parent : path);
    if (verdict.access >= use_needs(use))
        return use_changes_parent(use) && plan_decide(launch->plan, parent).access < ACCESS_WRITE;
    /* Without a root of its own, a run can see that anything is there. */
    if (!launch->backend->own_root)
        return use != USE_LOOK;
    return (use != USE_LOOK && use != USE_MAKE) || !exists(path);
}

void trace_observe(const struct launch *launch, const char *spelled, enum use use,
                   bool follows_last_link)
{
    AUTO_FREE char *path = resolve(launch, spelled, follows_last_link);

    if (path == NULL || !may_be_refused(launch, path, use))
        return;
    AUTO_FREE char *meant = trace_meant_path(launch->plan, path);
    if (!is_noise(launch->plan, meant, use_needs(use)))
        attempts_add(launch->attempts, path, use);
}
