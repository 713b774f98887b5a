#include "profiles/git/programs.h"

#include "common/path.h"
#include "common/text.h"
#include "profiles/git/repository.h"

#include <string.h>
#include <sys/stat.h>

const char *const git_hook_names[] = {
    "applypatch-msg",     "commit-msg",       "post-applypatch",
    "post-checkout",      "post-commit",      "post-index-change",
    "post-merge",         "post-receive",     "post-rewrite",
    "post-update",        "pre-applypatch",   "pre-auto-gc",
    "pre-commit",         "pre-merge-commit", "pre-push",
    "pre-rebase",         "pre-receive",      "prepare-commit-msg",
    "proc-receive",       "push-to-checkout", "reference-transaction",
    "sendemail-validate", "update",           NULL,
};

/* Aliases are not among them: like a Makefile's targets, they run only when called by name. */
/* clang-format off */
static const char *const command_settings[] = {
    "core.alternaterefscommand", "core.askpass", "core.editor", "core.fsmonitor", "core.gitproxy",
    "core.pager", "core.sshcommand", "credential.*.helper", "credential.helper", "diff.*.command",
    "diff.*.textconv", "diff.external", "difftool.*.cmd", "filter.*.clean", "filter.*.process",
    "filter.*.smudge", "gpg.*.defaultkeycommand", "gpg.*.program", "gpg.program", "hook.*.command",
    "interactive.difffilter", "merge.*.driver", "mergetool.*.cmd", "pager.*",
    "remote.*.receivepack", "remote.*.uploadpack", "sequence.editor", "submodule.*.update",
    "trailer.*.cmd", "trailer.*.command", "uploadpack.packobjectshook", NULL,
};
/* clang-format on */

static bool is_interpreter(const char *program)
{
    static const char *const names[] = {"bash", "dash", "env",    "node", "perl",
                                        "php",  "ruby", "python", "sh",   "zsh"};
    const char *slash = strrchr(program, '/');
    const char *name = slash != NULL ? slash + 1 : program;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!text_starts_with(name, names[i]))
            continue;
        const char *version = name + strlen(names[i]);
        if (strspn(version, "0123456789.") == strlen(version))
            return true;
    }
    return false;
}

/* The next shell word, without its quotes; NULL at the end of the first simple command. */
static char *next_word(const char **command)
{
    const char *at = *command + strspn(*command, " \t");
    AUTO(buffer_free) struct buffer word = {0};
    char quote = '\0';
    for (; *at && (quote || strchr(" \t\n;|&<>", *at) == NULL); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            at += *at == '\\' && quote != '\'' && at[1];
            buffer_add(&word, at, 1);
        }
    }
    *command = at;
    return word.length > 0 ? buffer_take(&word) : NULL;
}

void git_setting_programs(const struct git_setting *setting, struct strings *paths)
{
    if (setting->value == NULL || !git_setting_among(setting, command_settings))
        return;
    const char *command = setting->value + (setting->value[0] == '!');
    for (bool is_script = false;; is_script = true) {
        AUTO_FREE char *word = next_word(&command);
        if (word == NULL || word[0] == '-' || strpbrk(word, "$`=%") != NULL)
            return;
        bool interprets = is_interpreter(word);
        if (strchr(word, '/') != NULL || (is_script && !interprets))
            strings_add(paths, word);
        if (!interprets)
            return;
    }
}

bool git_config_is_plain(const char *home, const char *path)
{
    /* clang-format off */
    static const char *const plain[] = {
        "branch.*.merge", "branch.*.rebase", "branch.*.remote", "core.bare", "core.filemode",
        "core.ignorecase", "core.logallrefupdates", "core.precomposeunicode",
        "core.repositoryformatversion", "core.sparsecheckout", "core.sparsecheckoutcone",
        "core.symlinks", "extensions.objectformat", "index.sparse", "remote.*.fetch",
        "remote.*.url", "user.email", "user.name", NULL,
    };
    /* clang-format on */
    AUTO(git_config_free) struct git_config config = {0};
    struct error unread = {0};
    if (!git_config_load(&config, home, path, &unread))
        return false;
    for (size_t i = 0; i < config.count; i++)
        if (!git_setting_among(&config.settings[i], plain))
            return false;
    return true;
}

bool git_directory_is_plain(const char *home, const char *git_dir)
{
    for (const char *const *name = git_hook_names; *name != NULL; name++) {
        AUTO_FREE char *hook = xasprintf("%s/hooks/%s", git_dir, *name);
        struct stat status;
        if (lstat(hook, &status) == 0)
            return false;
    }
    AUTO_FREE char *common_dir = git_pointer_read(git_dir, "commondir");
    AUTO_FREE char *config = path_join(git_dir, "config");
    return (common_dir == NULL || strcmp(common_dir, git_dir) == 0) &&
           git_config_is_plain(home, config);
}
