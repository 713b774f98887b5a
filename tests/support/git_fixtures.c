#include "tests/support/git_fixtures.h"

void add_nested_submodules(struct world *world)
{
    assert_ok(shell(world, "set -e; g() { git -c protocol.file.allow=always \"$@\"; }\n"
                           "for name in inner one; do git init -q \"$ROOT/$name\"\n"
                           "git -C \"$ROOT/$name\" commit -q --allow-empty -m $name; done\n"
                           "g -C \"$ROOT/one\" submodule -q add \"$ROOT/inner\" inner\n"
                           "git -C \"$ROOT/one\" commit -qm inner\n"
                           "g submodule -q add \"$ROOT/one\" libs/one\n"
                           "g submodule -q update --init --recursive; git commit -qm one"));
}

const char *world_path(struct world *world, const char *path)
{
    const char *start = path[0] == 'W'   ? world->workspace
                        : path[0] == 'X' ? world->outside
                        : path[0] == '~' ? world->home
                                         : NULL;
    return start ? world_text(world, "%s%s", start, path + 1) : path;
}

void compile_plan(struct world *world, const char *workspace, const struct slot *slot,
                  struct plan *plan)
{
    AUTO(places_free) struct places places = {0};
    AUTO(workspace_free) struct workspace found = {0};
    struct error err = {0};
    const struct plan_input input = {.places = &places,
                                     .workspace = &found,
                                     .run = "0123456789abcdef",
                                     .slots = slot,
                                     .slot_count = slot ? 1 : 0};
    if (!places_find(&places, &err) ||
        !workspace_find(&places, NULL, world_path(world, workspace), &found, &err) ||
        !plan_compile(&input, plan, &err))
        fail_msg("%s", err.cause);
}
