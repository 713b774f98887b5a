/* The one walker of links, and the one splitter of PATH. */
#include "common/program.h"
#include "profiles/plan/tree.h"
#include "tests/support/world.h"

#include <errno.h>
#include <limits.h>

static void links_cannot_splice_a_path_past_the_limit(void **state)
{
    struct world *world = *state;
    AUTO(tree_free) struct tree tree = tree_make(TREE_SMALL, NULL);
    struct walk walk;

    assert_ok(shell(world, "tail=$(printf '/x%%.0s' $(seq 450)); ln -s missing l0; "
                           "for i in 1 2 3 4 5 6; do ln -s l$((i - 1))$tail l$i; done"));
    tree_walk(&tree, tree.root, world_text(world, "%s/l1", world->workspace), &walk);
    assert_int_equal(walk.end, WALK_ARRIVED);
    tree_walk(&tree, tree.root, world_text(world, "%s/l6", world->workspace), &walk);
    assert_int_equal(walk.error, ENAMETOOLONG);
    assert_in_range(walk.node->length, 1, PATH_MAX - 1);
}

static void an_empty_entry_of_path_is_the_current_directory(void **state)
{
    static const char *const expected[] = {".", "/a", ".", "b", "."};
    AUTO(strings_free) struct strings entries = {0};

    (void)state;
    search_path_split(NULL, &entries);
    search_path_split(":/a::b:", &entries);
    assert_int_equal(entries.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(entries.items[i], expected[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(links_cannot_splice_a_path_past_the_limit),
        cmocka_unit_test(an_empty_entry_of_path_is_the_current_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
