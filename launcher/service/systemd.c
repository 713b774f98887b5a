/* A systemd user unit, quoted as systemd.syntax(7) and systemd.service(5) say. */
#include "launcher/service/manager.h"

#include "common/path.h"
#include "common/text.h"

#include <string.h>

static char *unit_name(const char *name)
{
    return xasprintf("wicket-%s.service", name);
}

static char *unit_path(const struct places *places, const char *name)
{
    AUTO_FREE char *settings = path_parent(places->config);
    AUTO_FREE char *directory = path_join(settings, "systemd/user");
    AUTO_FREE char *file = unit_name(name);

    return path_join(directory, file);
}

/* `doubled` has the characters that systemd would expand in this place. */
static void add_quoted(struct buffer *text, const char *word, const char *doubled)
{
    buffer_add_text(text, "\"");
    for (; *word != '\0'; word++) {
        const unsigned char byte = (unsigned char)*word;
        if (byte < ' ' || byte > '~')
            buffer_printf(text, "\\x%02x", byte);
        else if (byte == '"' || byte == '\\')
            buffer_printf(text, "\\%c", byte);
        else if (strchr(doubled, byte) != NULL)
            buffer_printf(text, "%c%c", byte, byte);
        else
            buffer_add(text, word, 1);
    }
    buffer_add_text(text, "\"");
}

static bool is_plain_text(const char *text)
{
    AUTO_FREE char *safe = text_safe(text);

    return strcmp(safe, text) == 0;
}

static bool add_command(struct buffer *text, const struct strings *words, struct error *err)
{
    const char *program = words->items[0];

    if (!is_plain_text(program) || strpbrk(program, "\"'\\") != NULL) {
        error_set(err, "systemd cannot start a program at %s", program);
        return ADVISE(err,
                      "install wicket at a path with no quote, backslash or control character");
    }
    buffer_add_text(text, "ExecStart=");
    /* No variable is expanded in the program's path. */
    add_quoted(text, program, "%");
    for (size_t i = 1; i < words->count; i++) {
        buffer_add_text(text, " ");
        add_quoted(text, words->items[i], "%$");
    }
    buffer_add_text(text, "\n");
    return true;
}

/* WorkingDirectory= takes no quotes or escapes. */
static bool add_directory(struct buffer *text, const char *directory, struct error *err)
{
    if (!is_plain_text(directory)) {
        error_set(err, "a systemd unit cannot start in %s", directory);
        return ADVISE(err, "run this from the top of the workspace, or from outside it");
    }
    buffer_add_text(text, "WorkingDirectory=");
    for (const char *at = directory; *at != '\0'; at++)
        buffer_add(text, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    /* A last space would be dropped, and a last backslash would join the next line. */
    const bool is_open = text_ends_with(directory, " ") || text_ends_with(directory, "\\");
    buffer_add_text(text, is_open ? "/\n" : "\n");
    return true;
}

static bool render(const struct unit *unit, struct buffer *text, struct error *err)
{
    buffer_printf(text,
                  "# " UNIT_MARK ". Installing the service again replaces this file.\n"
                  "[Unit]\n"
                  "Description=%s, in a wicket sandbox\n"
                  "\n[Service]\n"
                  "Type=exec\n",
                  unit->name);
    if (!add_command(text, &unit->words, err) ||
        (unit->directory != NULL && !add_directory(text, unit->directory, err)))
        return false;
    for (size_t i = 0; i < unit->environment.count; i++) {
        buffer_add_text(text, "Environment=");
        add_quoted(text, unit->environment.items[i], "%");
        buffer_add_text(text, "\n");
    }
    buffer_add_text(text, "StandardInput=null\n"
                          "# Only wicket gets SIGTERM. It passes it on, and serves the daemon to "
                          "its end.\n"
                          "KillMode=mixed\n"
                          "# So that a limit's cgroup is made within this unit.\n"
                          "Delegate=yes\n"
                          "TimeoutStopSec=30\n"
                          "SuccessExitStatus=143\n"
                          "Restart=on-failure\n"
                          "RestartSec=10\n"
                          "RestartPreventExitStatus=126 127\n"
                          "\n[Install]\n"
                          "WantedBy=default.target\n");
    return true;
}

static bool systemctl(const struct trusted_program *program, const char *verb, const char *unit,
                      struct error *err)
{
    return manager_call(program, WORDS("systemctl", "--user", "--no-ask-password", verb, unit),
                        err);
}

static bool start(const struct trusted_program *program, const struct unit *unit, const char *path,
                  struct error *err)
{
    const char *name = path_name(path);

    (void)unit;
    if (!systemctl(program, "daemon-reload", NULL, err) ||
        !systemctl(program, "enable", name, err) || !systemctl(program, "restart", name, err))
        return ADVISE(err,
                      "the unit is written; with a systemd user session, start it by "
                      "`systemctl --user enable --now %s`",
                      name);
    warning("its output is in `journalctl --user -u %s`; `loginctl enable-linger` keeps it "
            "running after you log out",
            name);
    return true;
}

static bool stop(const struct trusted_program *program, const char *name, struct error *err)
{
    AUTO_FREE char *unit = unit_name(name);

    return systemctl(program, "stop", unit, err) && systemctl(program, "disable", unit, err);
}

static void forget(const struct trusted_program *program)
{
    struct error err = {0};

    if (!systemctl(program, "daemon-reload", NULL, &err))
        warning("%s", err.cause);
}

static char *restart_command(const char *name)
{
    AUTO_FREE char *unit = unit_name(name);
    AUTO_FREE char *word = text_shell_word(unit);

    return xasprintf("systemctl --user restart %s", word);
}

const struct manager systemd_manager = {"systemd", "systemctl", unit_path,       render,
                                        start,     stop,        restart_command, forget};
