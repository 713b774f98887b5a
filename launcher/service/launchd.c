/* A launchd agent, after launchd.plist(5). It has not yet been loaded on a Mac. */
#include "launcher/service/manager.h"

#include "common/text.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A job that was booted out lingers until its process has ended, for up to ExitTimeOut. */
enum { UNLOAD_CHECKS = 160, UNLOAD_PAUSE = 200 };

static char *job_name(const char *name)
{
    return xasprintf("gui/%u/wicket.%s", (unsigned)getuid(), name);
}

static char *unit_path(const struct places *places, const char *name)
{
    return xasprintf("%s/Library/LaunchAgents/wicket.%s.plist", places->home, name);
}

static bool fits_xml(uint32_t code)
{
    return code < ' ' ? code == '\t' || code == '\n' || code == '\r'
                      : code != 0xfffe && code != 0xffff;
}

static bool add_string(struct buffer *text, const char *value, struct error *err)
{
    buffer_add_text(text, "<string>");
    for (const char *at = value; *at != '\0';) {
        uint32_t code = 0;
        const size_t length = text_decode(at, &code);
        if (length == 0 || !fits_xml(code)) {
            error_set(err, "a property list cannot hold %s", value);
            return ADVISE(err, "leave out control characters and bytes that are not UTF-8");
        }
        /* By number, which also keeps a parser from changing line ends, and a terminal safe. */
        if (code < ' ' || code > '~' || strchr("&<>", (int)code) != NULL)
            buffer_printf(text, "&#%u;", (unsigned)code);
        else
            buffer_add(text, at, 1);
        at += length;
    }
    buffer_add_text(text, "</string>\n");
    return true;
}

static bool add_entry(struct buffer *text, const char *indent, const char *key, const char *value,
                      struct error *err)
{
    buffer_printf(text, "%s<key>%s</key>", indent, key);
    return add_string(text, value, err);
}

static bool add_lists(struct buffer *text, const struct unit *unit, struct error *err)
{
    buffer_add_text(text, "  <key>ProgramArguments</key>\n  <array>\n");
    for (size_t i = 0; i < unit->words.count; i++) {
        buffer_add_text(text, "    ");
        if (!add_string(text, unit->words.items[i], err))
            return false;
    }
    buffer_add_text(text, "  </array>\n  <key>EnvironmentVariables</key>\n  <dict>\n");
    for (size_t i = 0; i < unit->environment.count; i++) {
        const char *entry = unit->environment.items[i];
        AUTO_FREE char *name = xstrndup(entry, strcspn(entry, "="));
        if (!add_entry(text, "    ", name, entry + strlen(name) + 1, err))
            return false;
    }
    buffer_add_text(text, "  </dict>\n");
    return true;
}

static bool render(const struct unit *unit, struct buffer *text, struct error *err)
{
    buffer_printf(text,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<!DOCTYPE plist PUBLIC \"-//Apple//DTD PLIST 1.0//EN\" "
                  "\"http://www.apple.com/DTDs/PropertyList-1.0.dtd\">\n"
                  "<!-- " UNIT_MARK ". Installing the service again replaces this file. -->\n"
                  "<plist version=\"1.0\">\n<dict>\n"
                  "  <key>Label</key><string>wicket.%s</string>\n",
                  unit->name);
    if (!add_lists(text, unit, err) ||
        (unit->directory != NULL &&
         !add_entry(text, "  ", "WorkingDirectory", unit->directory, err)) ||
        !add_entry(text, "  ", "StandardOutPath", unit->log, err) ||
        !add_entry(text, "  ", "StandardErrorPath", unit->log, err))
        return false;
    buffer_add_text(text, "  <key>RunAtLoad</key><true/>\n"
                          "  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n"
                          "  <key>ExitTimeOut</key><integer>30</integer>\n"
                          "</dict>\n</plist>\n");
    return true;
}

static bool launchctl(const struct trusted_program *program, const char *verb, const char *target,
                      const char *path, struct error *err)
{
    return manager_call(program, WORDS("launchctl", verb, target, path), err);
}

static bool is_loaded(const struct trusted_program *program, const char *job)
{
    return launchctl(program, "print", job, NULL, &(struct error){0});
}

static bool stop(const struct trusted_program *program, const char *name, struct error *err)
{
    AUTO_FREE char *job = job_name(name);

    if (!is_loaded(program, job))
        return true;
    /* It also reports failure while the job is still being unloaded. */
    const bool was_accepted = launchctl(program, "bootout", job, NULL, err);
    for (int i = 0; i < UNLOAD_CHECKS; i++) {
        if (!is_loaded(program, job))
            return true;
        (void)poll(NULL, 0, UNLOAD_PAUSE);
    }
    return was_accepted ? FAIL(err, "launchd has not let go of %s", job) : false;
}

static bool start(const struct trusted_program *program, const struct unit *unit, const char *path,
                  struct error *err)
{
    AUTO_FREE char *domain = xasprintf("gui/%u", (unsigned)getuid());

    if (!stop(program, unit->name, err) || !launchctl(program, "bootstrap", domain, path, err))
        return ADVISE(err, "the agent is written, and starts when you next log in at the screen");
    warning("its output goes to %s", unit->log);
    return true;
}

static char *restart_command(const char *name)
{
    AUTO_FREE char *job = job_name(name);
    AUTO_FREE char *word = text_shell_word(job);

    return xasprintf("launchctl kickstart -k %s", word);
}

const struct manager launchd_manager = {"launchd", "launchctl", unit_path,       render,
                                        start,     stop,        restart_command, NULL};
