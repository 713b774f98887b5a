#include "launcher/sandbox/namespaces/account.h"

#include "common/file.h"
#include "common/text.h"
#include "launcher/sandbox/namespaces/mount_calls.h"

#include <string.h>
#include <unistd.h>

#define ACCOUNTS "/etc/passwd"
#define SIZE_LIMIT ((size_t)1 << 20)

enum field { FIELD_UID = 2, FIELD_HOME = 5 };

static bool fits_in_a_field(const char *text)
{
    return text != NULL && text[0] != '\0' && strpbrk(text, ":\n") == NULL;
}

static void add_missing_entry(struct buffer *accounts, const struct plan *plan)
{
    const char *name = environment_get(&plan->environment, "USER");
    const char *shell = environment_get(&plan->environment, "SHELL");

    buffer_printf(accounts, "%s:x:%u:%u::%s:%s\n", fits_in_a_field(name) ? name : "user", getuid(),
                  getgid(), plan->private_home, fits_in_a_field(shell) ? shell : "/bin/sh");
}

/* Where the field starts; the end of the line if there are too few. */
static const char *find_field(const char *line, enum field field)
{
    for (unsigned i = 0; i < field; i++) {
        line += strcspn(line, ":\n");
        line += *line == ':';
    }
    return line;
}

static void rewrite(const char *host, const struct plan *plan, struct buffer *accounts)
{
    AUTO_FREE char *user = xasprintf("%u:", getuid());
    const char *line = host;

    while (*line != '\0' && !text_starts_with(find_field(line, FIELD_UID), user)) {
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    if (*line == '\0') {
        add_missing_entry(accounts, plan);
        buffer_add_text(accounts, host);
        return;
    }
    const char *home = find_field(line, FIELD_HOME);
    buffer_add(accounts, host, (size_t)(home - host));
    buffer_add_text(accounts, plan->private_home);
    buffer_add_text(accounts, home + strcspn(home, ":\n"));
}

bool account_mount_passwd(const struct covers *covers, const struct plan *plan,
                          const struct landlock *ruleset, struct error *err)
{
    AUTO(buffer_free) struct buffer host = {0};
    AUTO(buffer_free) struct buffer accounts = {0};

    if (plan_decide(plan, ACCOUNTS).access != ACCESS_READ || !fits_in_a_field(plan->private_home) ||
        !read_file_nofollow(covers->root, &ACCOUNTS[1], SIZE_LIMIT, &host))
        return true;
    rewrite(buffer_text(&host), plan, &accounts);
    AUTO_CLOSE int copy =
        create_file_at(covers->staging, "passwd", accounts.data, accounts.length, 0644)
            ? open_o_path(covers->staging, "passwd")
            : -1;
    AUTO_CLOSE int target = copy >= 0 ? open_o_path(covers->root, &ACCOUNTS[1]) : -1;
    if (target < 0 || !mount_bind(copy, target, MOUNTED_PLAIN | MOUNTED_READ_ONLY))
        return FAIL_ERRNO(err, "cannot mount the sandbox's %s", ACCOUNTS);
    return landlock_allow(ruleset, copy, LANDLOCK_READ, err);
}
