/* The person's terminal, in raw mode while wicket asks its questions. */
#ifndef WICKET_APPROVE_CLI_TERMINAL_TERMINAL_H
#define WICKET_APPROVE_CLI_TERMINAL_TERMINAL_H

#include "common/page.h"

/* Whether stdin is a terminal, and stdout or stderr is one too. */
bool terminal_present(void);
/* Whether all three streams are a terminal, with this process in its foreground. */
bool terminal_is_ours(void);

/*
 * Takes the terminal, and reopens `page` on it. The modes come back with terminal_release(), or
 * when a signal ends the process.
 */
MUST_CHECK bool terminal_take(struct page *page, struct error *err);
/* Does nothing unless the terminal is taken. */
void terminal_release(void);
/* Ctrl-Z: gives the terminal back until the job is continued. */
void terminal_suspend(void);
/* Undoes what a program may have left set that would hide, garble or answer a prompt. */
void terminal_reset(struct page *page);

#endif
