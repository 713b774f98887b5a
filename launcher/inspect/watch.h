/* Compares the paths of `watch` rules, and writable directories on PATH, with their baseline. */
#ifndef WICKET_LAUNCHER_INSPECT_WATCH_H
#define WICKET_LAUNCHER_INSPECT_WATCH_H

#include "launcher/inspect/baseline.h"
#include "launcher/inspect/findings.h"

void watches_compare(const struct plan *plan, const struct baseline *baseline,
                     struct findings *findings);

#endif
