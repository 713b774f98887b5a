/* Allows reading a profile's program where it was installed, and what it needs to start. */
#include "profiles/plan/compiler.h"

#include "common/path.h"
#include "common/program.h"
#include "common/text.h"

#include <string.h>
#include <unistd.h>

struct search {
    struct compiler *compiler;
    const char *origin;
};

static bool is_named(const struct node *node, const char *name)
{
    return node->parent && strcmp(path_name(node->path), name) == 0;
}

static bool a_run_could_change(const struct walk *walk)
{
    return writable_link(walk) || node_within(walk->node, MARK_WRITABLE);
}

/* Only where the profile is silent: its denies stand. */
static void allow(const struct search *search, struct node *node)
{
    if (!plan_decide(search->compiler->plan, node->path).read_rule)
        add_rule(search->compiler,
                 &(struct draft){.kind = RULE_READ, .compat = true, .origin = search->origin},
                 node);
}

static void allow_prefix(const struct search *search, struct node *prefix)
{
    static const char *const parts[] = {"lib", "lib64", "libexec", "pyvenv.cfg"};
    struct compiler *compiler = search->compiler;

    if (path_within(compiler->home->path, prefix->path))
        return;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct walk walk;
        tree_walk(&compiler->tree, prefix, parts[i], &walk);
        if (walk.end != WALK_ARRIVED || walk.node->type == PATH_MISSING ||
            walk.node->parent != prefix)
            continue;
        /* A link may lead to another part, as lib64 does to lib, and nowhere else. */
        if (walk.link_count == 0)
            allow(search, walk.node);
        else if (walk.link_count == 1 && is_named(walk.node, "lib"))
            add_links(compiler, &walk);
    }
}

/* Package managers for Node.js put a package's dependencies anywhere in the outermost one. */
static struct node *node_modules_around(const struct compiler *compiler, struct node *program)
{
    struct node *outermost = NULL;

    for (struct node *above = program->parent;
         above && !path_within(compiler->home->path, above->path); above = above->parent)
        if (is_named(above, "node_modules"))
            outermost = above;
    return outermost;
}

static void allow_package(const struct search *search, struct node *program)
{
    struct node *modules = node_modules_around(search->compiler, program);

    if (modules)
        allow(search, modules);
    else if (is_named(program->parent, "bin"))
        allow_prefix(search, program->parent->parent);
    allow(search, program);
}

/* As execvp() would in the run. False if there is none, or if a run could have chosen it. */
static bool find_program(struct compiler *compiler, const char *name, struct walk *walk)
{
    AUTO_FREE char *current = strchr(name, '/') != NULL ? getcwd(NULL, 0) : NULL;
    AUTO(strings_free) struct strings found = {0};

    program_candidates(name, environment_get(&compiler->plan->environment, "PATH"),
                       current != NULL ? current : "", &found);
    for (size_t i = 0; i < found.count; i++) {
        if (found.items[i][0] != '/')
            continue;
        tree_walk(&compiler->tree, compiler->tree.root, found.items[i], walk);
        return walk->end == WALK_ARRIVED && walk->node->type == PATH_FILE &&
               !a_run_could_change(walk);
    }
    return false;
}

/* What "#!PATH" or "#!/usr/bin/env [-S] [NAME=value] NAME" names; NULL if it is no script. */
static char *interpreter_of(const char *program)
{
    AUTO(strings_free) struct strings words = {0};

    shebang_read(program, &words);
    if (words.count == 0 || words.items[0][0] != '/')
        return NULL;
    if (!text_ends_with(words.items[0], "/env"))
        return xstrdup(words.items[0]);
    for (size_t i = 1; i < words.count; i++) {
        if (words.items[i][0] != '-' && strchr(words.items[i], '=') == NULL)
            return xstrdup(words.items[i]);
    }
    return NULL;
}

static void allow_program(const struct search *search, const char *command)
{
    struct compiler *compiler = search->compiler;
    AUTO_FREE char *name = xstrdup(command);
    struct walk walk;

    for (int depth = 0; name && depth <= INTERPRETER_LIMIT; depth++) {
        if (!find_program(compiler, name, &walk))
            return;
        struct verdict verdict = plan_decide(compiler->plan, walk.node->path);
        if (verdict.read_rule && verdict.access == ACCESS_NONE)
            return;
        add_links(compiler, &walk);
        allow_package(search, walk.node);
        free_indirect(&name);
        name = interpreter_of(walk.node->path);
    }
}

void agent_install_add_rules(struct compiler *compiler)
{
    const struct agent *agent = &compiler->plan->agent;
    const char *typed = compiler->input->command;
    const char *slash = typed ? strrchr(typed, '/') : NULL;

    for (size_t i = 0; i < agent->commands.count; i++) {
        const char *name = agent->commands.items[i];
        AUTO_FREE char *origin = xasprintf("where %s is installed", name);
        allow_program(&(struct search){compiler, origin},
                      slash && strcmp(slash + 1, name) == 0 ? typed : name);
    }
}
