/* seccomp user notification: calls that wait for the monitor. Failures are -errno. */
#ifndef WICKET_LAUNCHER_SANDBOX_SECCOMP_CALL_H
#define WICKET_LAUNCHER_SANDBOX_SECCOMP_CALL_H

#include "launcher/sandbox/seccomp/filter.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Results other than a value for the call to return. */
enum {
    CALL_CONTINUE = INT_MIN, /* the kernel carries the call out, under Landlock */
    CALL_ANSWERED,           /* the answer has been given, or another thread will give it */
};

struct call {
    int listener;
    int process; /* the caller's directory in /proc, which is safe from pid reuse; or -1 */
    struct seccomp_notif request;
};

/* Returns the result for call_finish(). A process can have only one listener. */
typedef int call_decider(void *context, struct call *call);

/* In the monitor: starts the thread that decides. `channel` is for listener_submit(). */
MUST_CHECK bool listener_start(call_decider *decide, void *context, int *channel,
                               struct error *err);
/* In the command's process: loads the filter. */
MUST_CHECK bool listener_submit(int channel, const struct filter *filter, struct error *err);

/* Detached, and with every signal blocked. Returns an errno value. */
int start_thread(void *(*work)(void *), void *argument);

void call_answer(const struct call *call, int result);
/* Answers, and releases the call. */
void call_finish(struct call *call, int result);

/* An argument of type int, of which the kernel reads only the low half. */
int call_int(const struct call *call, int argument);
/* Copy from the address in an argument, and return 0. */
int call_read(const struct call *call, int argument, void *bytes, size_t size);
int call_read_path(const struct call *call, int argument, char path[PATH_MAX]);
/* The caller's process id, where request.pid is its thread's. */
pid_t call_process_id(const struct call *call);
/* A number from /proc's description of the caller's descriptor, or -1. */
long call_descriptor_field(const struct call *call, int fd, const char *label, int base);

/* An O_PATH descriptor for one of the caller's, or for its AT_FDCWD. */
int call_open_descriptor(const struct call *call, int fd);
/* The same for a path as the caller would look it up. `flags` is 0 or O_NOFOLLOW. */
int call_open_path(const struct call *call, int directory, const char *path, int flags);
/* Gives the caller a copy of `fd`, in place of `number` unless that is -1. Returns its number. */
int call_give_descriptor(const struct call *call, int fd, int number, int flags);

#endif
