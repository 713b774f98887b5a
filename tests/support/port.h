/* Ports on the host's loopback, for test programs that run side by side. */
#ifndef WICKET_TESTS_SUPPORT_PORT_H
#define WICKET_TESTS_SUPPORT_PORT_H

/*
 * A TCP port of 127.0.0.1 that a server with SO_REUSEADDR can bind. It is left in TIME_WAIT, so the
 * kernel gives it to no other program that asks for a free port in the meantime.
 */
unsigned reserve_port(void);

#endif
