#include "launcher/trace/attempts.h"

#include "common/file.h"
#include "common/path.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(ATTEMPT_KEY_SIZE == crypto_shorthash_KEYBYTES, "the key is for crypto_shorthash");

#define ATTEMPTS_FILE "attempts"

struct attempts *attempts_open(int directory)
{
    AUTO_CLOSE int fd = openat(directory, ATTEMPTS_FILE, O_RDWR | O_CLOEXEC);

    if (fd < 0 || lseek(fd, 0, SEEK_END) != sizeof(struct attempts))
        return NULL;
    void *map = mmap(NULL, sizeof(struct attempts), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return map != MAP_FAILED ? map : NULL;
}

struct attempts *attempts_create(int directory)
{
    AUTO_FREE struct attempts *empty = xcalloc(1, sizeof *empty);

    randombytes_buf(empty->key, sizeof empty->key);
    /* Written in full, since a store into a hole gets SIGBUS when the disk is full. */
    return create_file_at(directory, ATTEMPTS_FILE, empty, sizeof *empty, 0600)
               ? attempts_open(directory)
               : NULL;
}

/* The bucket that has this attempt, or the empty one where it belongs. */
static uint32_t *find_bucket(struct attempts *attempts, const char *path, enum use use)
{
    unsigned char digest[crypto_shorthash_BYTES];
    uint32_t hash = 0;

    (void)crypto_shorthash(digest, (const unsigned char *)path, strlen(path), attempts->key);
    memcpy(&hash, digest, sizeof hash);
    for (;; hash++) {
        uint32_t *bucket = &attempts->buckets[hash % COUNT_OF(attempts->buckets)];
        if (*bucket == 0)
            return bucket;
        const struct attempt_row *row = &attempts->rows[*bucket - 1];
        if (row->use == use && strcmp(attempts->text + row->text, path) == 0)
            return bucket;
    }
}

void attempts_add(struct attempts *attempts, const char *path, enum use use)
{
    uint32_t *bucket = find_bucket(attempts, path, use);
    const size_t size = strlen(path) + 1;

    if (*bucket != 0) {
        attempts->rows[*bucket - 1].count++;
    } else if (attempts->count == ATTEMPT_LIMIT ||
               size > ATTEMPT_TEXT_LIMIT - attempts->text_length) {
        attempts->left_out++;
    } else {
        memcpy(attempts->text + attempts->text_length, path, size);
        attempts->rows[attempts->count] = (struct attempt_row){attempts->text_length, use, 1};
        attempts->text_length += (uint32_t)size;
        *bucket = ++attempts->count;
    }
}

void attempts_forget(struct attempts *attempts, const char *path)
{
    for (size_t i = 0; i < attempts->count; i++) {
        if (path_within(attempts->text + attempts->rows[i].text, path))
            attempts->rows[i].count = 0;
    }
}

void attempts_free(struct attempts **attempts)
{
    if (*attempts != NULL)
        (void)munmap(*attempts, sizeof **attempts);
    *attempts = NULL;
}
