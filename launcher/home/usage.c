#include "launcher/home/usage.h"

#include "common/file.h"
#include "schema/store/run_files.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

static char *marker_path(const struct usage *usage, const char *run)
{
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char name[(2 * sizeof hash) + 1];

    (void)crypto_generichash(hash, sizeof hash, (const unsigned char *)usage->what,
                             strlen(usage->what), NULL, 0);
    return run_private_path(usage->places, run,
                            sodium_bin2hex(name, sizeof name, hash, sizeof hash));
}

bool usage_begin(const struct usage *usage)
{
    AUTO_FREE char *path = marker_path(usage, usage->run);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    return fd >= 0;
}

void usage_end(const struct usage *usage)
{
    AUTO_FREE char *path = marker_path(usage, usage->run);

    (void)unlink(path);
}

bool usage_is_shared(const struct usage *usage)
{
    AUTO(strings_free) struct strings runs = {0};
    bool is_shared = !run_ids_list(usage->places, "runs", &runs);

    for (size_t i = 0; !is_shared && i < runs.count; i++) {
        AUTO_FREE char *path = marker_path(usage, runs.items[i]);
        is_shared = strcmp(runs.items[i], usage->run) != 0 && access(path, F_OK) == 0 &&
                    run_is_live(usage->places, runs.items[i]);
    }
    return is_shared;
}
