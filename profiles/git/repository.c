#include "profiles/git/repository.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "profiles/git/config.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Git reads a .git file of up to this size. */
#define POINTER_LIMIT ((size_t)1 << 20)

static bool look(const char *directory, const char *name, struct stat *status)
{
    AUTO_FREE char *path = path_join(directory, name);
    return lstat(path, status) == 0;
}

static bool has(const char *directory, const char *name)
{
    struct stat status;
    return look(directory, name, &status);
}

bool git_may_enclose(const char *work_tree, const char *directory)
{
    struct stat dot_git;
    struct stat status;
    return strcmp(work_tree, directory) == 0 || !look(work_tree, ".git", &dot_git) ||
           dot_git.st_uid == geteuid() ||
           (stat(directory, &status) == 0 && status.st_uid == dot_git.st_uid);
}

char *git_enclosing_work_tree(const char *home, const char *directory)
{
    AUTO_FREE char *candidate = xstrdup(directory);
    while (!path_within(home, candidate)) {
        if (has(candidate, ".git"))
            return git_may_enclose(candidate, directory) ? take_pointer(&candidate) : NULL;
        char *parent = path_parent(candidate);
        free(candidate);
        candidate = parent;
    }
    return NULL;
}

static char *parse_pointer(const char *directory, struct buffer *text, const char *prefix)
{
    while (text->length > 0 && strchr("\r\n", text->data[text->length - 1]) != NULL)
        text->data[--text->length] = '\0';
    const char *line = buffer_text(text);
    if (!text_starts_with(line, prefix) || strlen(line) == strlen(prefix))
        return NULL;
    return git_path_from(directory, line + strlen(prefix));
}

static char *read_pointer(const char *directory, const char *name, const char *prefix)
{
    AUTO_FREE char *path = path_join(directory, name);
    AUTO(buffer_free) struct buffer text = {0};
    return git_read_file(path, POINTER_LIMIT, &text, NULL) ? parse_pointer(directory, &text, prefix)
                                                           : NULL;
}

char *git_file_read(const char *work_tree, int fd)
{
    AUTO(buffer_free) struct buffer text = {0};
    return read_all(fd, POINTER_LIMIT, &text) ? parse_pointer(work_tree, &text, "gitdir: ") : NULL;
}

char *git_pointer_read(const char *directory, const char *name)
{
    return read_pointer(directory, name, "");
}

char *git_directory_named_by(const char *work_tree)
{
    AUTO_FREE char *dot_git = path_join(work_tree, ".git");
    struct stat status;
    if (lstat(dot_git, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return take_pointer(&dot_git);

    AUTO_FREE char *named = read_pointer(work_tree, ".git", "gitdir: ");
    AUTO_FREE char *real = realpath(named != NULL ? named : dot_git, NULL);
    return real != NULL && stat(real, &status) == 0 && S_ISDIR(status.st_mode) ? take_pointer(&real)
                                                                               : NULL;
}

bool git_looks_bare(const char *directory)
{
    return has(directory, "HEAD") &&
           ((has(directory, "objects") && has(directory, "refs")) || has(directory, "commondir"));
}

/*
 * Pointers back are compared as written. Git writes real paths, and a link on the way could be
 * one that a run made to stand for its own workspace.
 */
static bool same(const char *path, const char *expected)
{
    return path != NULL && strcmp(path, expected) == 0;
}

/* COMMON, if `git_dir` is COMMON/worktrees/NAME and belongs to this work tree. */
static char *linked_common_dir(const char *work_tree, const char *git_dir)
{
    AUTO_FREE char *worktrees = path_parent(git_dir);
    if (!same(path_name(worktrees), "worktrees"))
        return NULL;
    AUTO_FREE char *common = path_parent(worktrees);
    AUTO_FREE char *dot_git = path_join(work_tree, ".git");
    AUTO_FREE char *back = git_pointer_read(git_dir, "gitdir");
    AUTO_FREE char *claimed = git_pointer_read(git_dir, "commondir");
    if (!same(back, dot_git) || !same(claimed, common) || !git_looks_bare(common))
        return NULL;
    return take_pointer(&common);
}

/* Whether `git_dir` is under modules/ of the enclosing repository and belongs to this work tree. */
static bool is_submodule(const char *home, const char *work_tree, const char *git_dir)
{
    AUTO_FREE char *parent = path_parent(work_tree);
    AUTO_FREE char *outer_tree = git_enclosing_work_tree(home, parent);
    AUTO(git_repository_free) struct git_repository outer = {0};
    if (outer_tree == NULL || !git_repository_at(home, outer_tree, &outer))
        return false;
    AUTO_FREE char *modules = path_join(outer.git_dir, "modules");
    if (!path_within(git_dir, modules))
        return false;

    AUTO_FREE char *path = path_join(git_dir, "config");
    AUTO(git_config_free) struct git_config config = {0};
    struct error unread = {0};
    if (!git_config_load(&config, home, path, &unread))
        return false;
    const char *value = git_config_value(&config, "core.worktree");
    AUTO_FREE char *back = value != NULL ? git_path_from(git_dir, value) : NULL;
    return same(back, work_tree);
}

bool git_repository_at(const char *home, const char *work_tree, struct git_repository *repository)
{
    AUTO_FREE char *git_dir = git_directory_named_by(work_tree);
    if (git_dir == NULL)
        return false;
    /* What lies in the work tree brings nothing new within reach, and names no common directory. */
    char *common_dir = NULL;
    if (!path_within(git_dir, work_tree)) {
        common_dir = linked_common_dir(work_tree, git_dir);
        if (common_dir == NULL && !is_submodule(home, work_tree, git_dir))
            return false;
    }
    repository->work_tree = xstrdup(work_tree);
    repository->common_dir = common_dir != NULL ? common_dir : xstrdup(git_dir);
    repository->git_dir = take_pointer(&git_dir);
    return true;
}

void git_repository_free(struct git_repository *repository)
{
    free(repository->work_tree);
    free(repository->git_dir);
    free(repository->common_dir);
    *repository = (struct git_repository){0};
}

/* Adds the directories in `directory`, and the links to directories, which git follows. */
static bool list_subdirectories(const char *directory, size_t *budget, struct strings *found,
                                struct error *err)
{
    AUTO_CLOSE int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
        return true;
    AUTO(strings_free) struct strings names = {0};
    if (fd < 0 || !list_directory(fd, *budget + 1, &names)) {
        error_set_errno(err, "cannot list %s", directory);
        return ADVISE(err, "wicket has to protect the hooks and config in it: make it readable");
    }
    if (names.count > *budget) {
        error_set(err, "more than %d submodules and worktrees, counting those in %s",
                  GIT_NESTED_LIMIT, directory);
        return ADVISE(err, "remove the ones that you do not use");
    }
    *budget -= names.count;
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        if (fstatat(fd, names.items[i], &status, 0) == 0 ? S_ISDIR(status.st_mode)
                                                         : errno == EACCES)
            strings_adopt(found, path_join(directory, names.items[i]));
    }
    return true;
}

static bool has_file(const char *directory, const char *name)
{
    struct stat status;
    return look(directory, name, &status) && !S_ISDIR(status.st_mode);
}

bool git_list_modules(const char *git_dir, size_t *budget, struct strings *found, struct error *err)
{
    /* A submodule's name may have slashes, so what is not a git directory is searched in turn. */
    AUTO(strings_free) struct strings queue = {0};
    AUTO_FREE char *modules = path_join(git_dir, "modules");
    if (!list_subdirectories(modules, budget, &queue, err))
        return false;
    for (size_t i = 0; i < queue.count; i++) {
        const char *directory = queue.items[i];
        if (has_file(directory, "HEAD") || has_file(directory, "config"))
            strings_add(found, directory);
        else if (!list_subdirectories(directory, budget, &queue, err))
            return false;
    }
    return true;
}

bool git_list_worktrees(const char *git_dir, size_t *budget, struct strings *found,
                        struct error *err)
{
    AUTO_FREE char *worktrees = path_join(git_dir, "worktrees");
    return list_subdirectories(worktrees, budget, found, err);
}
