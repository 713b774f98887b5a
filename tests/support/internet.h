/* A world with an internet of its own, in a network namespace: see tests/fixtures/network. */
#ifndef WICKET_TESTS_SUPPORT_INTERNET_H
#define WICKET_TESTS_SUPPORT_INTERNET_H

#include "tests/support/world.h"

#define PYTHON "/usr/bin/python3 -B"
/* Scripts in a run that call this need the option WITH_CLIENT. */
#define CLIENT PYTHON " -S \"$FIXTURES/network/client.py\""
#define WITH_CLIENT "--read \"$FIXTURES/network\" --env FIXTURES "

/* First in main(): starts the program anew inside the namespace, where the host allows that. */
void internet_enter(const char *program);
/* Skips the test unless it is in the namespace. */
void internet_require(void);
/* First in each test: the same, and starts the servers. */
struct job *internet_start(struct world *world);
/* Gives the HTTPS server a certificate, and has the scripts' programs trust its authority. */
void internet_certify(struct world *world);
/* As an outcome, for assert_says(): what has reached the servers, one contact a line. */
struct outcome internet_seen(struct world *world);
/* The process id of the proxy of the run whose supervisor is the job, once there is one. */
pid_t proxy_of(struct world *world, const struct job *run);

#endif
