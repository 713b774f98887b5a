/* Closing an inotify descriptor waits some 10 ms for the kernel, as long as a whole start takes. */
#ifndef WICKET_COMMON_LINUX_CLOSE_LATER_H
#define WICKET_COMMON_LINUX_CLOSE_LATER_H

/* Like close_indirect(), but leaves the wait to the kernel, where that is possible. */
void close_later(int *fd);

#endif
