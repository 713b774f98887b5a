/* wicket as `make install` leaves it, and requests for its completions to find. */
#ifndef WICKET_TESTS_SUPPORT_INSTALLED_H
#define WICKET_TESTS_SUPPORT_INSTALLED_H

#include "tests/support/world.h"

/* Runs packaging/install with these variables, to add or to remove the tests' binary. */
struct outcome install_with(struct world *world, const char *variables);
struct outcome uninstall_with(struct world *world, const char *variables);

/* Request 1 is granted, 2 is denied, and 3 is pending, with text that must never reach a shell. */
void queue_one_of_each(struct world *world);

#endif
