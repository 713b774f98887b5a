/* The HOME of a workspace's runs. All in it is theirs, so nothing there is followed. */
#ifndef WICKET_LAUNCHER_HOME_PRIVATE_HOME_H
#define WICKET_LAUNCHER_HOME_PRIVATE_HOME_H

#include "launcher/sandbox/backend.h"

/*
 * Writes the profile's files, and links from the private home to what the plan allows under the
 * real one. Links that only earlier plans wanted go, unless another run may use them. Returns a
 * descriptor to hold until the run ends, or -1.
 */
int private_home_link(const struct launch *launch, struct error *err);

#endif
