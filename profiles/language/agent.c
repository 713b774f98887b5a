#include "profiles/language/agent.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* The path of a shared file, escaped, has to fit in one file name. */
enum { FILE_PATH_LIMIT = 80 };

static const struct {
    const char *name;
    const char *start; /* of the path, as it is written */
} file_kinds[] = {
    [AGENT_SEED] = {"seed", "$STATE/"},   [AGENT_PLACE] = {"place", "$STATE/"},
    [AGENT_COPY] = {"copy", "~/"},        [AGENT_PLACEHOLDER] = {"placeholder", "$WORKSPACE/"},
    [AGENT_SHARE] = {"share", "$STATE/"},
};

static bool is_written(enum agent_file_kind kind)
{
    return kind == AGENT_SEED || kind == AGENT_PLACE || kind == AGENT_COPY;
}

/* A later line takes the place of an earlier one that does the same job for the same path. */
static struct agent_file *file_at(struct agent *agent, enum agent_file_kind kind, const char *path)
{
    for (size_t i = 0; i < agent->file_count; i++) {
        struct agent_file *file = &agent->files[i];
        if (strcmp(file->path, path) == 0 &&
            (file->kind == kind || (is_written(file->kind) && is_written(kind))))
            return file;
    }
    struct agent_file *file = APPEND(agent->files, agent->file_count);
    file->path = xstrdup(path);
    return file;
}

bool agent_add_file(struct agent *agent, const char *source, const char *directive,
                    char *const *operands, struct error *err)
{
    enum agent_file_kind kind = AGENT_SEED;
    while (kind < AGENT_SHARE && strcmp(directive, file_kinds[kind].name) != 0)
        kind++;
    const char *start = file_kinds[kind].start;
    const char *typed = operands[0];
    const char *path = text_starts_with(typed, start) ? typed + strlen(start) : "";
    if (!*path || !path_is_clean(path - 1)) {
        error_set(err, "`%s` needs the path of a file under %s, not `%s`", directive, start, typed);
        return ADVISE(err, "write it with no . or .. in it and no slash at its end");
    }
    if (kind == AGENT_SHARE && strlen(path) > FILE_PATH_LIMIT)
        return FAIL(err, "the path of a shared file is longer than %d bytes", FILE_PATH_LIMIT);

    struct agent_file *file = file_at(agent, kind, path);
    free_indirect(&file->text);
    strings_free(&file->keys);
    file->kind = kind;
    if (kind == AGENT_SEED || kind == AGENT_PLACE)
        file->text = xstrdup(operands[1]);
    if (kind == AGENT_SHARE)
        file->text = xstrdup(source);
    for (size_t i = 1; kind == AGENT_SHARE && operands[i] != NULL; i++)
        strings_add(&file->keys, operands[i]);
    return true;
}

bool agent_matches(const struct agent *agent, const char *command)
{
    const char *slash = strrchr(command, '/');
    return agent->commands.count == 0 ||
           strings_contain(&agent->commands, slash != NULL ? slash + 1 : command);
}

static void print_words(const char *label, const struct strings *words, FILE *stream)
{
    if (words->count == 0)
        return;
    AUTO_FREE char *text = text_shell_command(words);
    (void)fprintf(stream, "  %-7s %s\n", label, text);
}

void agent_print(const struct agent *agent, FILE *stream)
{
    print_words("command", &agent->commands, stream);
    for (size_t i = 0; i < agent->args_count; i++)
        print_words("args", &agent->args[i], stream);
    for (size_t i = 0; i < agent->file_count; i++) {
        const struct agent_file *file = &agent->files[i];
        AUTO_FREE char *path = text_safe(file->path);
        AUTO_FREE char *keys = text_shell_command(&file->keys);
        (void)fprintf(stream, "  %-7s %s%s%s%s\n", file_kinds[file->kind].name,
                      file_kinds[file->kind].start, path, file->keys.count > 0 ? " " : "", keys);
    }
}

void agent_free(struct agent *agent)
{
    for (size_t i = 0; i < agent->args_count; i++)
        strings_free(&agent->args[i]);
    for (size_t i = 0; i < agent->file_count; i++) {
        free(agent->files[i].path);
        free(agent->files[i].text);
        strings_free(&agent->files[i].keys);
    }
    free(agent->args);
    free(agent->files);
    strings_free(&agent->commands);
    strings_free(&agent->args_unless);
    strings_free(&agent->resume_keep);
    *agent = (struct agent){0};
}
