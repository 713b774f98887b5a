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
 * are missing. An allow is refused if its spelling hid something when its risks were weighed.
 */
MUST_CHECK bool spelling_settle(struct plan *plan, struct error *err);

#endif
