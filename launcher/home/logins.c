#include "launcher/home/logins.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "launcher/home/login_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Lets a file that is written in place become whole, and bounds the work that a run can cause. */
enum { SETTLE_MILLISECONDS = 50 };

struct login {
    struct login_file own;
    struct login_file shared; /* its directory is locked for each exchange */
    char *name;               /* of the shared copy */
    int presence;             /* each run that uses this private home's copy holds a shared lock */
    struct buffer known;      /* what both copies held when they last agreed */
    uv_fs_event_t watches[2];
};

struct logins {
    const struct plan *plan;
    int home;
    uv_timer_t timer;
    size_t open_handles;
    size_t count;
    struct login items[];
};

static bool same(const struct buffer *left, const struct buffer *right)
{
    return left->length == right->length &&
           memcmp(buffer_text(left), buffer_text(right), left->length) == 0;
}

static bool agree_on(struct login *login, const struct buffer *content)
{
    buffer_free(&login->known);
    buffer_add(&login->known, buffer_text(content), content->length);
    return true;
}

enum moment { AT_START, WHILE_RUNNING, AT_END };

/* The copy that changed wins, and the newer one if both did. */
static bool exchange(struct login *login, enum moment moment)
{
    AUTO(login_copy_free) struct login_copy own = {0};
    AUTO(login_copy_free) struct login_copy shared = {0};

    login_file_read(&login->own, &own);
    login_file_read(&login->shared, &shared);
    if (same(&own.content, &shared.content))
        return agree_on(login, &own.content);
    const bool own_changed = !same(&own.content, &login->known);
    const bool shared_changed = !same(&shared.content, &login->known);

    /* Until the end, a copy that is gone may be one that is being rewritten. */
    if (own.content.length == 0 && !shared_changed)
        return moment != AT_END || !own.is_absent || login_file_write(&login->shared, &own.content);
    if (own.content.length > 0 && own_changed && (!shared_changed || own.changed >= shared.changed))
        return login_file_write(&login->shared, &own.content) && agree_on(login, &own.content);
    return moment == AT_END ||
           (login_file_write(&login->own, &shared.content) && agree_on(login, &shared.content));
}

static bool exchange_locked(struct login *login, enum moment moment)
{
    if (flock(login->shared.directory, LOCK_EX) != 0)
        return false;
    bool done =
        (moment != AT_START || flock(login->presence, LOCK_SH) == 0) && exchange(login, moment);
    if (done && moment == AT_END && flock(login->presence, LOCK_EX | LOCK_NB) == 0)
        done = login_file_write(&login->own, &(struct buffer){0});
    const int number = errno;
    if (moment == AT_END)
        (void)flock(login->presence, LOCK_UN);
    (void)flock(login->shared.directory, LOCK_UN);
    errno = number;
    return done;
}

static void tell_failure(const struct plan *plan, const char *path)
{
    warning("cannot share the login in %s/%s: %s", plan->private_home, path,
            errno == EINVAL ? "it is not a JSON object of up to 1 MiB; mend or remove it"
                            : strerror(errno));
}

/* The terminal is the agent's now, so a failure waits for the last exchange to be told. */
static void on_settled(uv_timer_t *timer)
{
    struct logins *logins = timer->data;

    for (size_t i = 0; i < logins->count; i++)
        (void)exchange_locked(&logins->items[i], WHILE_RUNNING);
}

static void on_change(uv_fs_event_t *watch, const char *name, int events, int status)
{
    struct logins *logins = watch->data;
    bool matters = name == NULL;

    (void)events;
    (void)status;
    for (size_t i = 0; !matters && i < logins->count; i++) {
        const struct login *login = &logins->items[i];
        const char *slash = strrchr(login->own.path, '/');
        matters = strcmp(name, login->name) == 0 ||
                  strcmp(name, slash != NULL ? slash + 1 : login->own.path) == 0;
    }
    if (matters && !uv_is_active((uv_handle_t *)&logins->timer))
        (void)uv_timer_start(&logins->timer, on_settled, SETTLE_MILLISECONDS, 0);
}

/* A watch only says when to look. Without one, changes are carried at the end of the run. */
static void watch_directory(struct logins *logins, uv_fs_event_t *watch, const char *directory)
{
    (void)uv_fs_event_init(logins->timer.loop, watch);
    watch->data = logins;
    logins->open_handles++;
    (void)uv_fs_event_start(watch, on_change, directory, 0);
    uv_unref((uv_handle_t *)watch);
}

static char *as_one_name(const char *path)
{
    struct buffer name = {0};

    for (; *path != '\0'; path++) {
        if (*path == '/' || *path == '%')
            buffer_printf(&name, "%%%02X", (unsigned)*path);
        else
            buffer_add(&name, path, 1);
    }
    return buffer_take(&name);
}

static void add_login(struct logins *logins, const char *data, const struct agent_file *file)
{
    const char *private_home = logins->plan->private_home;
    AUTO_FREE char *store_path = xasprintf("%s/logins/%s", data, file->text);
    AUTO_FREE char *presence_path = xasprintf("%s.%s.login", private_home, file->text);
    AUTO_FREE char *path = path_join(private_home, file->path);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int directory =
        make_directories_nofollow(logins->home, path_beneath(parent, private_home), 0700);
    AUTO_CLOSE int store = directory >= 0 && make_directories(store_path, 0700)
                               ? open(store_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                               : -1;
    const int presence = store >= 0 ? open(presence_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

    if (presence < 0) {
        tell_failure(logins->plan, file->path);
        return;
    }
    struct login *login = &logins->items[logins->count++];
    char *name = as_one_name(file->path);
    *login = (struct login){.own = {logins->home, file->path, &file->keys},
                            .shared = {take_fd(&store), name, &file->keys},
                            .name = name,
                            .presence = presence};
    watch_directory(logins, &login->watches[0], parent);
    watch_directory(logins, &login->watches[1], store_path);
    if (!exchange_locked(login, AT_START))
        tell_failure(logins->plan, file->path);
}

struct logins *logins_begin(const struct places *places, const struct plan *plan, uv_loop_t *loop)
{
    const struct agent *agent = &plan->agent;
    size_t count = 0;

    for (size_t i = 0; i < agent->file_count; i++)
        count += agent->files[i].kind == AGENT_SHARE;
    if (count == 0)
        return NULL;
    struct logins *logins = xcalloc(1, sizeof *logins + (count * sizeof(struct login)));
    logins->plan = plan;
    logins->home = open_directory_nofollow(AT_FDCWD, plan->private_home);
    (void)uv_timer_init(loop, &logins->timer);
    logins->timer.data = logins;
    logins->open_handles = 1;
    for (size_t i = 0; i < agent->file_count; i++) {
        if (agent->files[i].kind == AGENT_SHARE)
            add_login(logins, places->data, &agent->files[i]);
    }
    return logins;
}

static void on_closed(uv_handle_t *handle)
{
    struct logins *logins = handle->data;

    if (--logins->open_handles == 0)
        free(logins);
}

void logins_end(struct logins *logins)
{
    if (logins == NULL)
        return;
    for (size_t i = 0; i < logins->count; i++) {
        struct login *login = &logins->items[i];
        if (!exchange_locked(login, AT_END))
            tell_failure(logins->plan, login->own.path);
        close_indirect(&login->shared.directory);
        close_indirect(&login->presence);
        free(login->name);
        buffer_free(&login->known);
        for (size_t watch = 0; watch < COUNT_OF(login->watches); watch++)
            uv_close((uv_handle_t *)&login->watches[watch], on_closed);
    }
    close_indirect(&logins->home);
    uv_close((uv_handle_t *)&logins->timer, on_closed);
}
