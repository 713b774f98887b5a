#include "launcher/trace/noise.h"

#include "common/memory.h"
#include "common/path.h"

#include <fnmatch.h>
#include <string.h>

#define MATCHES(patterns, text) matches(patterns, COUNT_OF(patterns), text)

static const char *const system_places[] = {
    "/proc",      "/sys",         "/dev",          "/run",          "/var/run",  "/var/db/nscd",
    "/var/cache", "/var/lib/sss", "/var/lib/dbus", "/var/log/wtmp", "/var/mail", "/var/spool/mail",
};

/* Exceptions among those, which nothing tries as a routine: disks, secrets, servers' sockets. */
static const char *const never_noise[] = {
    "/run/media",         "/run/secrets",         "/run/*.sock",       "/run/*/*.sock",
    "/run/user/*/*.sock", "/run/user/*/*/*.sock", "/run/*/.s.PGSQL.*",
};

/* What tools look for in each directory above the one where they start. */
static const char *const searched_in_parents[] = {
    ".git",
    ".gitignore",
    ".hg",
    ".svn",
    ".jj",
    ".sl",
    "HEAD",
    ".ignore",
    ".rgignore",
    ".fdignore",
    ".editorconfig",
    ".tool-versions",
    ".*-version",
    ".nvmrc",
    ".venv",
    ".yarnrc*",
    ".pnp.*",
    ".eslintrc*",
    ".prettierrc*",
    ".babelrc*",
    ".browserslistrc",
    ".clang-*",
    ".mcp.json",
    ".claude",
    ".codex",
    ".gemini",
    ".agents",
    ".opencode",
    ".cursor",
    ".cargo/config*",
    "node_modules",
    "package.json",
    "package-lock.json",
    "pnpm-*.yaml",
    "yarn.lock",
    "[tj]sconfig.json",
    "*.config.js",
    "*.config.[cm]js",
    "*.config.ts",
    "Cargo.toml",
    "rust-toolchain*",
    "rustfmt.toml",
    "go.mod",
    "go.work",
    "pyproject.toml",
    "pyvenv.cfg",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "pytest.ini",
    "conftest.py",
    "__init__.py",
    "uv.toml",
    "ruff.toml",
    "Gemfile",
    "AGENTS*.md",
    "CLAUDE*.md",
    "GEMINI.md",
    "opencode.json*",
};

/* What a run has a copy of its own of, or starts as well without. Relative to the home. */
static const char *const routine_dotfiles[] = {
    ".profile",      ".bash_profile",  ".bash_login",
    ".bash_logout",  ".bashrc",        ".zshenv",
    ".zprofile",     ".zshrc",         ".zlogin",
    ".*_history",    ".inputrc",       ".terminfo",
    ".lesshst",      ".viminfo",       ".gitconfig",
    ".config/git",   ".cache",         ".npm",
    ".node_modules", ".local/state",   ".local/lib/python*",
    ".claude.json",  ".cargo/config*",
};

/* Directories that are looked at on the way to a file. */
static const char *const dotfile_parents[] = {".config", ".local", ".local/share", ".local/lib"};

static bool matches(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], text, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static bool is_system_noise(const char *path)
{
    if (MATCHES(never_noise, path_within(path, "/var/run") ? path + strlen("/var") : path))
        return false;
    for (size_t i = 0; i < COUNT_OF(system_places); i++) {
        if (path_within(path, system_places[i]))
            return true;
    }
    return false;
}

static bool is_searched_in_parents(const struct plan *plan, const char *path)
{
    AUTO_FREE char *above = xstrdup(plan->workspace);

    while (!path_within(path, above)) {
        char *parent = path_parent(above);
        free_indirect(&above);
        above = parent;
    }
    const char *rest = path_beneath(path, above);
    if (strcmp(above, plan->workspace) == 0)
        return false;
    /* The home's own dotfiles are worth a mention. */
    return rest[0] == '\0' || MATCHES(searched_in_parents, rest) ||
           (rest[0] == '.' && strchr(rest, '/') == NULL && strcmp(above, plan->home) != 0);
}

bool is_routine_dotfile(const struct plan *plan, const char *path)
{
    const char *rest = path_beneath(path, plan->home);

    for (size_t i = 0; rest != NULL && i < COUNT_OF(dotfile_parents); i++) {
        if (strcmp(rest, dotfile_parents[i]) == 0)
            return true;
    }
    return rest != NULL && MATCHES(routine_dotfiles, rest);
}

bool is_noise(const struct plan *plan, const char *path, enum access wanted)
{
    if (is_system_noise(path) || strstr(path, "/__pycache__") != NULL)
        return true;
    return wanted == ACCESS_READ &&
           (path_within(plan->private_home, path) || path_within(plan->home, path) ||
            is_searched_in_parents(plan, path));
}
