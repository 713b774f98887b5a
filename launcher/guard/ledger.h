/*
 * Which run relies on which path, and which made it. Each run has a file in one directory, locked
 * while it lives and written before the disk changes, so that any later run can clear up after it.
 */
#ifndef WICKET_LAUNCHER_GUARD_LEDGER_H
#define WICKET_LAUNCHER_GUARD_LEDGER_H

#include "common/buffer.h"
#include "common/error.h"

/* An entry is this letter, a path and a NUL. */
enum entry_kind { ENTRY_RELIED_ON = 'r', ENTRY_MADE = 'm', ENTRY_EXCLUDE_FILE = 'x' };

struct ledger {
    int directory;
    int own;
};

MUST_CHECK bool ledger_open(const char *state, const char *run, struct ledger *ledger,
                            struct error *err);
/* Keeps other runs from sweeping or recording until ledger_unlock(). */
MUST_CHECK bool ledger_lock(const struct ledger *ledger, struct error *err);
void ledger_unlock(const struct ledger *ledger);

void ledger_note(struct buffer *entries, enum entry_kind kind, const char *path);
MUST_CHECK bool ledger_write(const struct ledger *ledger, const struct buffer *entries,
                             struct error *err);
/* Ends this run's claims, then removes what ended runs made and no live run relies on. */
void ledger_close(struct ledger *ledger);

#endif
