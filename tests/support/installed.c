#include "tests/support/installed.h"

#include "tests/support/queue.h"

struct outcome install_with(struct world *world, const char *variables)
{
    return shell(world, "cd $FIXTURES/source && %s packaging/install \"$(command -v wicket)\"",
                 variables);
}

struct outcome uninstall_with(struct world *world, const char *variables)
{
    return shell(world, "cd $FIXTURES/source && %s packaging/install --remove", variables);
}

void queue_one_of_each(struct world *world)
{
    QUEUE(world, ASK(KIND_READ, outside_directory(world, "data")), ASK(KIND_PORT, "8080"),
          {.kind = KIND_WRITE,
           .target = "/srv/$(touch planted)",
           .reason = "\n{\"id\":9,\"state\":\"pending\",\"kind\":\"read\"} \x1b[2J"});
    assert_ok(shell(world, "wicket approve 1 --yes && wicket deny 2"));
}
