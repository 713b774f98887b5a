#include "launcher/run/run_directory.h"

#include "common/file.h"
#include "profiles/explain/explain.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char run_guide[] =
    "# You are in a wicket sandbox\n"
    "\n"
    "You can write the workspace, your HOME and the temp directory, and read the system.\n"
    "Anything else looks missing or read-only, and other hosts answer 403. Such an error\n"
    "may be a refusal. Retrying or working around it will not help: ask, and tell the user.\n"
    "\n"
    "    wicket why [--write] PATH                   is this the sandbox's doing?\n"
    "    wicket request --read PATH --reason TEXT    or --write, --host, --port, --socket\n"
    "    wicket status                               your requests, and the user's notes\n"
    "\n"
    "A person decides, and an approval takes effect only when the sandbox starts again.\n"
    "Meanwhile, go on with what you can do without it.\n";

bool run_directory_create(const struct places *places, struct run *run,
                          struct run_directory *directory, struct error *err)
{
    unsigned char random[RUN_ID_LENGTH / 2];

    randombytes_buf(random, sizeof random);
    (void)sodium_bin2hex(run->id, sizeof run->id, random, sizeof random);
    *directory = (struct run_directory){.fd = -1, .lock = run_lock(places, run->id, err)};
    if (directory->lock < 0)
        return false;
    directory->path = places_run_directory(places, run->id);
    if (mkdir(directory->path, 0700) == 0)
        directory->fd = open(directory->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory->fd >= 0 || FAIL_ERRNO(err, "cannot make %s", directory->path);
}

static bool write_key(int directory, struct run *run)
{
    unsigned char seed[crypto_sign_SEEDBYTES];
    unsigned char secret[crypto_sign_SECRETKEYBYTES];
    char digits[2 * sizeof seed + 1];

    randombytes_buf(seed, sizeof seed);
    const bool written = crypto_sign_seed_keypair(run->public_key, secret, seed) == 0 &&
                         sodium_bin2hex(digits, sizeof digits, seed, sizeof seed) != NULL &&
                         create_file_at(directory, "key", digits, sizeof digits - 1, 0600);
    sodium_memzero(seed, sizeof seed);
    sodium_memzero(secret, sizeof secret);
    sodium_memzero(digits, sizeof digits);
    return written;
}

bool run_directory_fill(const struct run_directory *directory, const struct plan *plan,
                        struct run *run, struct error *err)
{
    AUTO_FREE char *serialized = plan_serialize(plan);
    const int fd = directory->fd;

    return (write_key(fd, run) &&
            create_file_at(fd, PLAN_FILE, serialized, strlen(serialized), 0600) &&
            create_file_at(fd, GUIDE_FILE, run_guide, sizeof run_guide - 1, 0600) &&
            symlinkat(plan->binary, fd, "wicket") == 0) ||
           FAIL_ERRNO(err, "cannot fill %s", directory->path);
}

void run_directory_remove(const struct places *places, const struct run *run,
                          struct run_directory *directory)
{
    struct error err = {0};

    if (directory->path != NULL && !run_files_remove(places, run->id, &err))
        (void)error_report(&err);
    free_indirect(&directory->path);
    close_indirect(&directory->fd);
    close_indirect(&directory->lock);
}
