#include "common/linux/landlock.h"
#include "common/memory.h"
#include "launcher/sandbox/landlock/backend.h"

static const char *const on_every_kernel[] = {
    "a protected file in a writable tree, such as .git/config, can be written; the change is "
    "reported and audited when the run ends",
    "the names, sizes and times of files outside the plan can be looked up, and a denied "
    "directory within a readable one can be listed",
    "a file that is made or replaced during a run, beside or above a denied path, cannot be read "
    "until the next start",
    "a run can lock the files that it can read, and so hold up programs outside; it can watch any "
    "directory that the user can read, and learn the names that are used there",
    "other processes and their command lines show in /proc; their environment, memory and open "
    "files do not",
    "a run has no loopback of its own: it can listen on any of the host's addresses with no port "
    "grant, and talk to whoever connects; with --net none it has no TCP at all",
    "a run's own servers are told from the host's by a look at the table of sockets, which is not "
    "atomic; a run that wins that race could reach a port on the host's loopback",
    "/dev/shm is the host's: a run cannot list it, but can use the user's files there by name",
    "if the run's monitor is killed from outside, processes that the command started live on, "
    "still confined",
    "some programs fail: those that need /tmp rather than $TMPDIR, System V IPC, extended "
    "attributes, abstract or datagram sockets, a terminal opened by its name or 32-bit calls, "
    "and those that forbid tracing, as ssh-agent does",
};

void landlock_shortfalls(struct strings *sentences)
{
    const uint64_t files = landlock_supported().files;

    for (size_t i = 0; i < COUNT_OF(on_every_kernel); i++)
        strings_add(sentences, on_every_kernel[i]);
    if ((files & LANDLOCK_RESOLVE_UNIX) == 0)
        strings_add(sentences, "before Linux 7.1, a run with --net open has no Unix sockets, not "
                               "even granted ones");
    if ((files & LANDLOCK_REFER) == 0)
        strings_add(sentences, "before Linux 5.19, a file cannot be renamed or linked into another "
                               "directory");
}
