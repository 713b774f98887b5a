/*
 * On macOS one file has many spellings: volumes may ignore case and Unicode form, and much is
 * also under /System/Volumes/Data. The plan compares paths as text, so `read /users` would not
 * seem to hold the denied /Users/x/.ssh, while to Seatbelt it would.
 */
#ifndef WICKET_LAUNCHER_SANDBOX_SEATBELT_SPELLING_H
#define WICKET_LAUNCHER_SANDBOX_SEATBELT_SPELLING_H

#include "profiles/plan/plan.h"

/*
 * Repeats each restriction in the disk's own spelling, where that differs, and watches those that
 * are missing. An allow in another spelling is refused: its risks were checked on the wrong path.
 */
MUST_CHECK bool spelling_adapt_plan(struct plan *plan, struct error *err);

#endif
