/* Notices what a run left for git outside to obey, where no rule could have prevented it. */
#ifndef WICKET_LAUNCHER_INSPECT_GIT_H
#define WICKET_LAUNCHER_INSPECT_GIT_H

#include "launcher/inspect/baseline.h"
#include "launcher/inspect/findings.h"

void repositories_compare(const struct plan *plan, const struct baseline *baseline,
                          struct findings *findings);

#endif
