#include "launcher/linux/account.h"

#include "common/file.h"
#include "launcher/linux/mount_calls.h"
#include "profiles/environment.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ACCOUNTS "/etc/passwd"
#define SIZE_LIMIT ((size_t)1 << 20)

static bool fits_in_a_field(const char *text)
{
    return text != NULL && text[0] != '\0' && strpbrk(text, ":\n") == NULL;
}

static void add_entry(struct buffer *accounts, const struct passwd *entry, const char *home)
{
    buffer_printf(accounts, "%s:x:%u:%u:%s:%s:%s\n", entry->pw_name, entry->pw_uid, entry->pw_gid,
                  entry->pw_gecos != NULL ? entry->pw_gecos : "", home != NULL ? home : "",
                  entry->pw_shell != NULL ? entry->pw_shell : "");
}

static void add_missing_entry(struct buffer *accounts, const struct plan *plan)
{
    const char *name = environment_get(&plan->environment, "USER");
    const char *shell = environment_get(&plan->environment, "SHELL");

    buffer_printf(accounts, "%s:x:%u:%u::%s:%s\n", fits_in_a_field(name) ? name : "user", getuid(),
                  getgid(), plan->private_home, fits_in_a_field(shell) ? shell : "/bin/sh");
}

static bool rewrite(const struct buffer *host, const struct plan *plan, struct buffer *accounts)
{
    FILE *stream = fmemopen(host->data, host->length, "r");
    const uid_t user = getuid();
    bool found = false;

    if (stream == NULL)
        return false;
    for (const struct passwd *entry = NULL; (entry = fgetpwent(stream)) != NULL;) {
        /* A reference to NIS has no ids, and would be copied as root's. */
        if (strchr("+-", entry->pw_name[0]) != NULL)
            continue;
        add_entry(accounts, entry, entry->pw_uid == user ? plan->private_home : entry->pw_dir);
        found |= entry->pw_uid == user;
    }
    (void)fclose(stream);
    if (!found)
        add_missing_entry(accounts, plan);
    return true;
}

bool account_fit(const struct covers *covers, const struct plan *plan,
                 const struct landlock *ruleset, struct error *err)
{
    AUTO(buffer_free) struct buffer host = {0};
    AUTO(buffer_free) struct buffer accounts = {0};

    if (plan_decide(plan, ACCOUNTS).access != ACCESS_READ || !fits_in_a_field(plan->private_home) ||
        !read_file_direct(covers->root, &ACCOUNTS[1], SIZE_LIMIT, &host) ||
        !rewrite(&host, plan, &accounts))
        return true;
    AUTO_CLOSE int copy =
        create_file_at(covers->backstage, "passwd", accounts.data, accounts.length, 0644)
            ? open_place(covers->backstage, "passwd")
            : -1;
    AUTO_CLOSE int target = copy >= 0 ? open_place(covers->root, &ACCOUNTS[1]) : -1;
    if (target < 0 || !mount_bind(copy, target, MOUNTED_PLAIN | MOUNTED_READ_ONLY))
        return FAIL_ERRNO(err, "cannot mount the sandbox's %s", ACCOUNTS);
    return ruleset == NULL || landlock_allow(ruleset, copy, LANDLOCK_READ, err);
}
