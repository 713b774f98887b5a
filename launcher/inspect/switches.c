#include "launcher/inspect/switches.h"

#include "common/file.h"
#include "common/path.h"
#include "common/platform.h"
#include "common/text.h"
#include "launcher/inspect/run_git.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REFLOG_LIMIT ((size_t)4 << 20)
#define FILE_LIMIT 1000

enum move_kind { MOVE_SWITCH, MOVE_COMMIT, MOVE_OTHER };

struct move {
    enum move_kind kind;
    struct object_name from;
    struct object_name to;
};

struct moves {
    struct move *items;
    size_t count;
};

off_t switches_mark(const char *git_dir)
{
    AUTO_FREE char *path = path_join(git_dir, "logs/HEAD");
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_size : 0;
}

/* Moves `*text` past the name and the space after it. */
static bool take_name(const char **text, struct object_name *name)
{
    const size_t length = strspn(*text, "0123456789abcdef");
    if ((length != (size_t)2 * GIT_SHA1_SIZE && length != (size_t)2 * GIT_SHA256_SIZE) ||
        (*text)[length] != ' ')
        return false;
    *name = (struct object_name){0};
    if (strspn(*text, "0") < length)
        memcpy(name->text, *text, length);
    *text += length + 1;
    return true;
}

/* A line is "FROM TO WHO WHEN\tMESSAGE", and git does not translate the message. */
static bool parse_move(const char *line, struct move *move)
{
    const char *message = strchr(line, '\t');
    if (!message || !take_name(&line, &move->from) || !take_name(&line, &move->to))
        return false;
    move->kind = text_starts_with(message, "\tcheckout:") ? MOVE_SWITCH
                 : text_starts_with(message, "\tcommit")  ? MOVE_COMMIT
                                                          : MOVE_OTHER;
    return move->from.text[0] && move->to.text[0] && strcmp(move->from.text, move->to.text) != 0;
}

/* From the first switch on. */
static void read_moves(const char *git_dir, off_t mark, struct moves *moves)
{
    AUTO_FREE char *path = path_join(git_dir, "logs/HEAD");
    AUTO_CLOSE int fd = open_nofollow(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    AUTO(buffer_free) struct buffer log = {0};
    if (fd < 0 || lseek(fd, mark, SEEK_SET) != mark || !read_all(fd, REFLOG_LIMIT, &log) ||
        log.length == 0)
        return;
    char *rest = NULL;
    for (char *line = strtok_r(log.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        struct move move;
        if (parse_move(line, &move) && (moves->count > 0 || move.kind == MOVE_SWITCH))
            *APPEND(moves->items, moves->count) = move;
    }
}

static bool ask_for_differences(const struct launch *launch, const struct git_repository *checkout,
                                const struct moves *moves, const struct strings *paths,
                                struct buffer *answer)
{
    static const char *const words[] = {
        "--work-tree=.", "diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--"};
    AUTO(strings_free) struct strings arguments = {0};
    AUTO(buffer_free) struct buffer pairs = {0};
    strings_adopt(&arguments, xasprintf("--git-dir=%s", checkout->git_dir));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&arguments, words[i]);
    strings_add_all(&arguments, paths);
    for (size_t i = 0; i < moves->count; i++)
        buffer_printf(&pairs, "%s %s\n", moves->items[i].to.text, moves->items[i].from.text);
    return git_errand(launch, checkout->work_tree, &arguments, buffer_text(&pairs), answer);
}

static struct switched_file *find_uncommitted(struct switched_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++)
        if (!files->items[i].changed_in.text[0] && strcmp(files->items[i].path, path) == 0)
            return &files->items[i];
    return NULL;
}

/* Follows one file through one move. `raw` is ":MODE MODE OLD NEW STATUS". */
static bool follow(const struct move *move, const char *raw, const char *path,
                   struct switched_files *files)
{
    const char *names = raw + strnlen(raw, strlen(":100644 100644 "));
    struct switched_file *file = find_uncommitted(files, path);
    struct object_name old;
    struct object_name new;
    if (!take_name(&names, &old) || !take_name(&names, &new) || files->count == FILE_LIMIT)
        return false;
    if (!file) {
        if (move->kind == MOVE_SWITCH)
            *APPEND(files->items, files->count) =
                (struct switched_file){.path = xstrdup(path), .before = old, .source = move->to};
    } else if (move->kind == MOVE_COMMIT) {
        file->changed_in = move->to;
        file->committed_as = new;
    } else if (strcmp(new.text, file->before.text) != 0) {
        file->source = move->to;
    } else {
        free(file->path);
        *file = files->items[--files->count];
    }
    return true;
}

/* For each move git prints its commit, then two fields for each file that differs. */
static bool follow_all(const struct moves *moves, const struct buffer *answer,
                       struct switched_files *files)
{
    const char *at = buffer_text(answer);
    const char *end = at + answer->length;
    for (size_t i = 0; i < moves->count; i++) {
        if (at >= end || strcmp(at, moves->items[i].to.text) != 0)
            return false;
        for (at += strlen(at) + 1; at < end && *at == ':';) {
            const char *path = at + strlen(at) + 1;
            if (path >= end || !follow(&moves->items[i], at, path, files))
                return false;
            at = path + strlen(path) + 1;
        }
    }
    return true;
}

bool switches_find(const struct launch *launch, const struct git_repository *checkout, off_t mark,
                   const struct strings *paths, struct switched_files *files)
{
    struct moves moves = {0};
    AUTO(buffer_free) struct buffer answer = {0};
    if (paths->count > 0)
        read_moves(checkout->git_dir, mark, &moves);
    const bool found =
        moves.count == 0 || (ask_for_differences(launch, checkout, &moves, paths, &answer) &&
                             follow_all(&moves, &answer, files));
    free(moves.items);
    return found;
}

void switched_files_free(struct switched_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
    *files = (struct switched_files){0};
}
