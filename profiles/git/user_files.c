#include "profiles/git/user_files.h"

#include "common/path.h"
#include "common/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

const char *const git_copied_files[] = {"core.excludesfile", "core.attributesfile",
                                        "commit.template", NULL};

static bool may_lead_into(const char *path, const char *directory)
{
    if (path_within(path, directory))
        return true;
    AUTO_CLOSE int fd = open_directory_nofollow(AT_FDCWD, path);
    if (fd >= 0 || errno != ELOOP)
        return false;
    AUTO_FREE char *real = realpath(path, NULL);
    return real == NULL || path_within(real, directory);
}

void git_user_files_in(const struct places *places, const struct git_config *global,
                       const char *root, struct strings *paths)
{
    for (size_t i = 0; i < global->file_count; i++) {
        const struct git_config_file *file = &global->files[i];
        if (file->linked ? may_lead_into(file->path, root) : path_within(file->path, root))
            strings_add(paths, file->path);
    }
    for (size_t i = 0; i < global->count; i++) {
        if (!git_setting_among(&global->settings[i], git_copied_files))
            continue;
        AUTO_FREE char *path = git_config_path(places->home, NULL, global->settings[i].value);
        if (path != NULL && may_lead_into(path, root))
            strings_add(paths, path);
    }
    static const char *const usual[] = {"ignore", "attributes"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        AUTO_FREE char *path = git_user_file(places, usual[i]);
        if (may_lead_into(path, root))
            strings_add(paths, path);
    }
}
