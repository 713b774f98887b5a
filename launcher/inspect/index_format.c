#include "launcher/inspect/index_format.h"

#include "common/buffer.h"
#include "profiles/git/config.h"

#include <stdlib.h>
#include <string.h>

#define STAT_SIZE 40
#define TYPE_MASK 0170000U
#define TYPE_GITLINK 0160000U
#define FLAG_EXTENDED 0x4000U
#define FLAG_SKIP_WORKTREE 0x4000U
#define NAME_LENGTH_MASK 0xfffU
#define NAME_LIMIT 16384

/* Reading past the end sets `bad` and yields nothing, so callers check once. */
struct cursor {
    const uint8_t *at;
    size_t left;
    bool bad;
};

/* A pass over the entries of one file. */
struct entries {
    struct cursor cursor;
    size_t hash_size;
    uint32_t version;
    uint32_t left;
    size_t name_length;
    char name[NAME_LIMIT + 1];
};

static const uint8_t *take(struct cursor *cursor, size_t length)
{
    if (cursor->bad || length > cursor->left) {
        cursor->bad = true;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += length;
    cursor->left -= length;
    return bytes;
}

static uint64_t take_number(struct cursor *cursor, size_t length)
{
    const uint8_t *bytes = take(cursor, length);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < length; i++)
        number = number << 8 | bytes[i];
    return number;
}

static uint32_t take_32(struct cursor *cursor)
{
    return (uint32_t)take_number(cursor, 4);
}

/* The encoding of offsets in packs. It stops early at a value that no name can have. */
static uint64_t take_varint(struct cursor *cursor)
{
    uint64_t byte = take_number(cursor, 1);
    uint64_t number = byte & 0x7f;
    while (byte & 0x80 && number <= NAME_LIMIT) {
        byte = take_number(cursor, 1);
        number = (number + 1) << 7 | (byte & 0x7f);
    }
    return number;
}

static bool entries_open(struct entries *entries, const void *bytes, size_t length,
                         size_t hash_size)
{
    /* The file ends in a checksum, which git does not check either. */
    entries->cursor = (struct cursor){bytes, length > hash_size ? length - hash_size : 0, false};
    entries->hash_size = hash_size;
    entries->name_length = 0;
    const uint8_t *signature = take(&entries->cursor, 4);
    entries->version = take_32(&entries->cursor);
    entries->left = take_32(&entries->cursor);
    return !entries->cursor.bad && signature && memcmp(signature, "DIRC", 4) == 0 &&
           entries->version >= 2 && entries->version <= 4;
}

/* Git goes by the stated length and this by the NUL, so the two have to agree. */
static bool take_name(struct entries *entries, size_t stated_length)
{
    struct cursor *cursor = &entries->cursor;
    size_t kept = 0;
    if (entries->version == 4) {
        uint64_t dropped = take_varint(cursor);
        if (dropped > entries->name_length)
            return false;
        kept = entries->name_length - (size_t)dropped;
    }
    size_t added = strnlen((const char *)cursor->at, cursor->left);
    const uint8_t *bytes = take(cursor, added + 1);
    if (!bytes || kept + added > NAME_LIMIT)
        return false;
    memcpy(entries->name + kept, bytes, added + 1);
    entries->name_length = kept + added;
    return stated_length ==
           (entries->name_length < NAME_LENGTH_MASK ? entries->name_length : NAME_LENGTH_MASK);
}

static bool entries_next(struct entries *entries, struct git_index_entry *entry)
{
    struct cursor *cursor = &entries->cursor;
    if (entries->left == 0)
        return false;
    entries->left--;
    size_t before = cursor->left;
    *entry = (struct git_index_entry){.path = entries->name};
    take(cursor, 8); /* ctime */
    entry->modified = take_32(cursor);
    take(cursor, 8); /* nanoseconds, device */
    entry->inode = take_32(cursor);
    entry->is_gitlink = (take_32(cursor) & TYPE_MASK) == TYPE_GITLINK;
    take(cursor, 8); /* owner, group */
    entry->size = take_32(cursor);
    const uint8_t *object = take(cursor, entries->hash_size);
    if (object)
        memcpy(entry->object, object, entries->hash_size);
    uint64_t flags = take_number(cursor, 2);
    entry->is_sparse = flags & FLAG_EXTENDED && take_number(cursor, 2) & FLAG_SKIP_WORKTREE;

    if (!take_name(entries, flags & NAME_LENGTH_MASK))
        cursor->bad = true;
    if (entries->version < 4)
        take(cursor, (8 - (before - cursor->left) % 8) % 8);
    return !cursor->bad;
}

/* Sets `link` to the extension that makes a split index; its `at` stays NULL if there is none. */
static bool find_link(const void *bytes, size_t length, size_t hash_size, struct cursor *link)
{
    struct entries entries;
    struct git_index_entry entry;
    if (!entries_open(&entries, bytes, length, hash_size))
        return false;
    while (entries_next(&entries, &entry))
        continue;
    for (struct cursor *rest = &entries.cursor; !rest->bad && rest->left >= 8;) {
        const uint8_t *signature = take(rest, 4);
        size_t size = take_32(rest);
        const uint8_t *content = take(rest, size);
        if (signature && content && memcmp(signature, "link", 4) == 0)
            *link = (struct cursor){content, size, false};
    }
    return !entries.cursor.bad;
}

/* Expands an EWAH bitmap: each marker word gives a run of equal words and a number of literals. */
static bool take_bitmap(struct cursor *cursor, bool *bits, size_t count)
{
    take(cursor, 4);
    size_t size = (size_t)take_32(cursor) * 8;
    struct cursor words = {take(cursor, size), size, cursor->bad};
    take(cursor, 4);
    uint64_t position = 0;
    while (!words.bad && words.left > 0) {
        uint64_t marker = take_number(&words, 8);
        uint64_t run_end = position + (marker >> 1 & UINT32_MAX) * 64;
        if (marker & 1 && run_end > count)
            return false;
        for (; marker & 1 && position < run_end; position++)
            bits[position] = true;
        position = run_end;
        for (uint64_t literals = marker >> 33; literals > 0 && !words.bad; literals--) {
            uint64_t word = take_number(&words, 8);
            for (unsigned bit = 0; bit < 64; bit++, position++) {
                if (word >> bit & 1 && position >= count)
                    return false;
                if (word >> bit & 1)
                    bits[position] = true;
            }
        }
    }
    return !cursor->bad && !words.bad;
}

/* Visits what the shared index adds. The first of `own` are nameless, and replace some of that. */
static bool visit_shared(const struct git_index_reader *reader, struct cursor *link,
                         struct entries *own)
{
    static const uint8_t none[GIT_SHA256_SIZE];
    const uint8_t *hash = take(link, reader->hash_size);
    if (!hash || memcmp(hash, none, reader->hash_size) == 0)
        return hash != NULL;
    AUTO(buffer_free) struct buffer path = {0};
    buffer_printf(&path, "%s/sharedindex.", reader->git_dir);
    for (size_t i = 0; i < reader->hash_size; i++)
        buffer_printf(&path, "%02x", hash[i]);

    AUTO(buffer_free) struct buffer content = {0};
    struct entries shared;
    if (!git_read_file(path.data, GIT_INDEX_BYTE_LIMIT, &content, NULL) ||
        !entries_open(&shared, content.data, content.length, reader->hash_size) ||
        shared.left > content.length / STAT_SIZE)
        return false;
    size_t count = shared.left;
    AUTO_FREE bool *deleted = xcalloc(count + 1, sizeof *deleted);
    AUTO_FREE bool *replaced = xcalloc(count + 1, sizeof *replaced);
    if (link->left > 0 &&
        !(take_bitmap(link, deleted, count) && take_bitmap(link, replaced, count)))
        return false;

    struct git_index_entry entry;
    for (size_t i = 0; entries_next(&shared, &entry); i++) {
        if (replaced[i] && !entries_next(own, &entry))
            return false;
        entry.path = shared.name;
        if (!deleted[i])
            reader->visit(reader->context, &entry);
    }
    return !shared.cursor.bad;
}

bool git_index_parse(const struct git_index_reader *reader, const void *bytes, size_t length)
{
    struct cursor link = {0};
    struct entries entries;
    if (!find_link(bytes, length, reader->hash_size, &link) ||
        !entries_open(&entries, bytes, length, reader->hash_size) ||
        (link.at && !visit_shared(reader, &link, &entries)))
        return false;
    for (struct git_index_entry entry; entries_next(&entries, &entry);)
        reader->visit(reader->context, &entry);
    return true;
}
