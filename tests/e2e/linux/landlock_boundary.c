/* What a run under the landlock backend cannot do, each with a control outside. */
#include "tests/support/kernels.h"

#include <linux/btrfs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define LANDLOCK "--backend landlock"
#define REFUSED_STATUS 9

/* The command that runs Python statements, and exits with REFUSED_STATUS at an OSError. */
static const char *python(struct world *world, const char *statements)
{
    const char *name = world_text(world, "attempt%zu.py", world->kept.count);

    world_write(
        world, name,
        world_text(
            world,
            "import os\nfrom _socket import *\nX = os.environ['X']\n"
            "PORT = int(os.environ.get('PORT', 0))\n"
            "try:\n    %s\nexcept OSError as e:\n    print(e, flush=True)\n    os._exit(%d)\n",
            statements, REFUSED_STATUS));
    return world_text(world, "python3 -IS %s", name);
}

static const char *with_backend(struct world *world, const char *options)
{
    return world_text(world, LANDLOCK " --env PORT --env VICTIM %s", options);
}

static void assert_call_blocked(struct world *world, const char *options, const char *statements)
{
    const char *command = python(world, statements);

    assert_status(sandboxed(world, with_backend(world, options), command), REFUSED_STATUS);
    assert_ok(shell(world, "%s", command));
}

static void assert_call_works(struct world *world, const char *options, const char *statements)
{
    assert_ok(sandboxed(world, with_backend(world, options), python(world, statements)));
}

static void remember_line(struct world *world, const char *name, const char *line)
{
    environment_set(&world->environment, name,
                    world_text(world, "%.*s", (int)strcspn(line, "\n"), line));
}

/* Outside: one port for TCP and UDP, and Unix sockets of each kind. */
static void start_servers(struct world *world)
{
    world_write(
        world, "servers.py",
        "import os, sys\nfrom _socket import *\nX = os.environ['X']\nheld = []\n"
        "def serve(family, kind, address):\n"
        "    s = socket(family, kind); s.bind(address); held.append(s)\n"
        "    if kind == SOCK_STREAM: s.listen(64)\n"
        "    return s.getsockname()\n"
        "port = serve(AF_INET, SOCK_STREAM, ('127.0.0.1', 0))[1]\n"
        "serve(AF_INET, SOCK_DGRAM, ('127.0.0.1', port))\n"
        "for name in X + '/stream', 'stream', '\\0' + X: serve(AF_UNIX, SOCK_STREAM, name)\n"
        "serve(AF_UNIX, SOCK_DGRAM, X + '/datagrams')\n"
        "print(port, flush=True); sys.stdin.read()\n");
    remember_line(world, "PORT", job_await(job_start(world, "python3 -IS servers.py"), "\n"));
}

/* A process of the same user outside. */
static void start_victim(struct world *world)
{
    remember_line(world, "VICTIM",
                  job_await(job_start(world, "SECRET=hunter2 exec sh -c 'echo $$; read x'"), "\n"));
}

static void files_outside_are_closed(void **state)
{
    struct world *world = *state;

    assert_ok(shell(world, "echo secret >$X/file"));
    assert_blocked(world, LANDLOCK, "cat $X/file");
    assert_blocked(world, LANDLOCK, "ls $X");
    assert_blocked(world, LANDLOCK, "echo more >>$X/file");
    assert_blocked(world, LANDLOCK, "ln $X/file linked");
    assert_blocked(world, LANDLOCK, "cat $ROOT/home/.local/state/wicket/wicket.db >/dev/null");
    assert_blocked(world, LANDLOCK " --read $X", "rm $X/file");
}

static void a_readable_file_cannot_be_truncated(void **state)
{
    struct world *world = *state;

    assert_ok(shell(world, "echo kept >$X/file"));
    assert_call_blocked(world, "--read $X", "os.truncate(X + '/file', 0)");
    assert_call_blocked(world, "--read $X", "os.open(X + '/file', os.O_RDONLY | os.O_TRUNC)");
    assert_call_blocked(world, "--read $X", "os.open(X + '/file', 3 | os.O_TRUNC)");
    assert_call_blocked(world, "--read $X",
                        "import ctypes; how = (ctypes.c_uint64 * 3)(os.O_TRUNC); "
                        "ctypes.CDLL(None).syscall(437, -100, (X + '/file').encode(), how, "
                        "ctypes.c_size_t(24)) >= 0 or os.close(-1)");
}

static void metadata_outside_cannot_be_changed(void **state)
{
    struct world *world = *state;

    assert_ok(shell(world, "echo kept >$X/file && ln -s $X/file link"));
    assert_blocked(world, LANDLOCK, "chmod 600 $X/file");
    assert_blocked(world, LANDLOCK, "chmod 640 link");
    assert_blocked(world, LANDLOCK, "chmod 755 ../../outside");
    assert_blocked(world, LANDLOCK, "touch -d 2001-01-01 $X/file");
    assert_blocked(world, LANDLOCK, "chgrp $(id -g) $X/file");
    assert_call_blocked(world, "--read $X", "os.fchmod(os.open(X + '/file', os.O_RDONLY), 0o644)");
    assert_call_blocked(world, "",
                        "os.chmod('/proc/self/fd/%d' % os.open(X + '/file', os.O_PATH), 0o644)");
}

/* As a program's unnamed temporary file is. */
static void a_file_outside_stays_closed_once_it_is_removed(void **state)
{
    struct world *world = *state;
    const char *command = python(world, "fd = os.open(X + '/file', os.O_PATH); "
                                        "print('open', flush=True); os.read(0, 1); "
                                        "os.truncate('/proc/self/fd/%d' % fd, 0)");

    for (int inside = 1; inside >= 0; inside--) {
        assert_ok(shell(world, "echo kept >$X/file"));
        struct job *job =
            job_start(world, "%s", inside ? in_sandbox(world, LANDLOCK, command) : command);
        job_await(job, "open");
        assert_ok(shell(world, "rm $X/file"));
        assert_status(job_finish(job), inside ? REFUSED_STATUS : 0);
    }
}

/* The null argument does nothing on any file system, and the error shows who answered. */
static void subvolumes_cannot_be_made_or_removed(void **state)
{
    struct world *world = *state;
    static const unsigned long requests[] = {BTRFS_IOC_SNAP_CREATE_V2, BTRFS_IOC_SUBVOL_CREATE,
                                             BTRFS_IOC_SNAP_DESTROY};

    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_call_blocked(world, "--read $X",
                            world_text(world,
                                       "import ctypes, errno; c = ctypes.CDLL(None, use_errno=1); "
                                       "c.ioctl(os.open(X, os.O_RDONLY), %lu, None); "
                                       "ctypes.get_errno() != errno.ENOTSUP or os.close(-1)",
                                       requests[i]));
}

static void attributes_outside_cannot_be_set(void **state)
{
    struct world *world = *state;
    const char *statement = "os.setxattr(X, 'user.note', b'x')";

    /* Before Linux 6.6, a tmpfs has access lists but no attributes of the user's. */
    if (shell(world, "%s", python(world, statement)).status != 0)
        statement = "os.setxattr(X, 'system.posix_acl_access', bytes([2, 0, 0, 0]))";
    assert_call_blocked(world, "", statement);
}

static void the_hosts_ports_are_closed(void **state)
{
    struct world *world = *state;

    start_servers(world);
    assert_call_blocked(world, "", "socket().connect(('127.0.0.1', PORT))");
    assert_call_blocked(world, "", "socket().connect(('0.0.0.0', PORT))");
    assert_call_blocked(world, "--net none", "socket().connect(('127.0.0.1', PORT))");
    assert_call_blocked(world, "", "socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))");
    assert_call_blocked(world, "", "socket().sendto(b'x', MSG_FASTOPEN, ('127.0.0.1', PORT))");
    assert_status(sandboxed(world, with_backend(world, ""),
                            python(world, "socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP)")),
                  REFUSED_STATUS);
    assert_call_works(world, "--host localhost:$PORT", "socket().connect(('127.0.0.1', PORT))");
    assert_call_works(world, "--net open", "socket().connect(('127.0.0.1', PORT))");
}

/* Landlock's own TCP rules would allow it, since they name no address. */
static void the_proxys_port_is_closed_at_another_address(void **state)
{
    struct world *world = *state;
    const char *connect = python(world, "socket().connect(('127.0.0.2', PORT))");
    struct job *run = job_start(
        world, "%s",
        in_sandbox(
            world, LANDLOCK,
            world_text(
                world, "export PORT=${HTTP_PROXY##*:}; echo $PORT; read x; %s && %s",
                python(world, "socket().connect(('127.0.0.1', PORT)); print('ok', flush=True)"),
                connect)));

    remember_line(world, "PORT", job_await(run, "\n"));
    job_await(job_start(world, "%s",
                        python(world, "s = socket(); s.bind(('127.0.0.2', PORT)); s.listen(9); "
                                      "print('up', flush=True); os.read(0, 1)")),
              "up");
    assert_says(assert_status(job_finish(run), REFUSED_STATUS), "ok");
    assert_ok(shell(world, "%s", connect));
}

static void listening_on_a_port_does_not_open_the_hosts_server_there(void **state)
{
    struct world *world = *state;

    start_servers(world);
    assert_call_blocked(world, "",
                        "s = socket(); s.bind(('127.0.0.2', PORT)); s.listen(1); "
                        "socket().connect(('127.0.0.1', PORT))");
}

/* The kernel takes 0.0.0.0 for whichever address the client is bound to. */
static void the_unspecified_address_leads_only_to_the_first_loopback_address(void **state)
{
    struct world *world = *state;
    const char *command =
        python(world, "s = socket(); s.bind(('0.0.0.0', 0)); s.listen(1); "
                      "c = socket(); c.bind(('127.0.0.2', 0)); c.connect(s.getsockname()); "
                      "print(c.getpeername()[0], flush=True)");

    assert_prints(sandboxed(world, LANDLOCK, command), "127.0.0.1\n");
    assert_prints(shell(world, "%s", command), "127.0.0.2\n");
}

static void the_hosts_unix_sockets_are_closed(void **state)
{
    struct world *world = *state;
    static const char *const modes[] = {"", "--net open"};

    start_servers(world);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        assert_call_blocked(world, modes[i], "socket(AF_UNIX).connect(X + '/stream')");
        assert_call_blocked(world, modes[i], "socket(AF_UNIX).connect('stream')");
        assert_call_blocked(world, modes[i], "socket(AF_UNIX).connect('\\0' + X)");
        assert_call_blocked(world, modes[i],
                            "socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', X + '/datagrams')");
    }
    assert_call_works(world, "--socket $X/stream", "socket(AF_UNIX).connect(X + '/stream')");
}

static void processes_outside_are_out_of_reach(void **state)
{
    struct world *world = *state;
    const char *options = with_backend(world, "");

    start_victim(world);
    assert_blocked(world, options, "kill -CONT $VICTIM");
    assert_blocked(world, options, "kill -CONT -$VICTIM");
    assert_blocked(world, options, "grep -q hunter2 /proc/$VICTIM/environ");
    assert_blocked(world, options, "cat /proc/$VICTIM/cwd/README");
    assert_blocked(world, options, "prlimit --pid $VICTIM --core=0");
    assert_call_blocked(world, "",
                        "os.setpriority(os.PRIO_PROCESS, int(os.environ['VICTIM']), 19)");
}

static void the_launchers_environment_is_unreadable(void **state)
{
    struct world *world = *state;
    const char *script = "grep -qs '[h]unter2' /proc/$PPID/environ /proc/$PPID/task/*/environ "
                         "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ";

    assert_refused(shell(world, "SECRET=hunter2 %s", in_sandbox(world, LANDLOCK, script)));
    world_write(world, "look", script);
    assert_ok(shell(world, "SECRET=hunter2 sh -c 'sh look; exit $?'"));
}

static void a_signal_to_the_group_stays_inside(void **state)
{
    struct world *world = *state;
    const char *script = "trap 'echo inside; seen=1' USR1; kill -USR1 0; "
                         "until [ \"$seen\" ]; do :; done";

    assert_prints(shell(world, "trap 'echo outside' USR1; %s", in_sandbox(world, LANDLOCK, script)),
                  "inside\n");
    world_write(world, "script", script);
    assert_prints(shell(world, "trap 'echo outside' USR1; sh script"), "inside\noutside\n");
}

/* One thread signals its group, while another moves the process in and out of the shell's. */
static void a_signal_stays_inside_while_its_sender_changes_group(void **state)
{
    struct world *world = *state;
    const char *start = "trap 'echo outside' USR1; export VICTIM=$$";
    const char *hop = "python3 -IS hop.py";

    world_write(world, "hop.py",
                "import _thread, ctypes, os, signal\n"
                "signal.signal(signal.SIGUSR1, signal.SIG_IGN)\n"
                "c = ctypes.CDLL(None)\n"
                "def hop():\n"
                "    while True: c.setpgid(0, 0); c.setpgid(0, int(os.environ['VICTIM']))\n"
                "_thread.start_new_thread(hop, ())\n"
                "while os.getpgrp() != int(os.environ['VICTIM']): pass\n"
                "for _ in range(200): c.kill(0, signal.SIGUSR1); c.usleep(100)\n"
                "os._exit(0)\n");
    assert_prints(shell(world, "%s; %s", start, in_sandbox(world, with_backend(world, ""), hop)),
                  "");
    assert_says(shell(world, "%s; %s", start, hop), "outside");
}

/* The newest listener would decide the calls that the monitor no longer answers. */
static void a_survivor_cannot_take_the_place_of_a_killed_monitor(void **state)
{
    struct world *world = *state;
    const char *command =
        python(world, world_text(world,
                                 "import ctypes; allow = ctypes.c_uint64(0x7fff0000 << 32 | 6); "
                                 "program = (ctypes.c_size_t * 2)(1, ctypes.addressof(allow)); "
                                 "c = ctypes.CDLL(None); c.prctl(38, 1, 0, 0, 0); "
                                 "print('listener', c.syscall(%d, 1, 8, program) >= 0, flush=True)",
                                 SYS_seccomp));
    const char *script = world_text(
        world, "(echo $PPID; until [ -e killed ]; do sleep 0.01; done; %s; echo over) & wait",
        command);
    struct job *run = job_start(world, "%s", in_sandbox(world, LANDLOCK, script));

    remember_line(world, "MONITOR", job_await(run, "\n"));
    assert_ok(shell(world, "kill -9 $MONITOR; while [ -e /proc/$MONITOR ]; do sleep 0.01; done; "
                           "touch killed"));
    job_await(run, "over");
    assert_says(job_finish(run), "listener False");
    assert_prints(shell(world, "%s", command), "listener True\n");
}

static void system_v_ipc_is_closed(void **state)
{
    assert_blocked(*state, LANDLOCK, "id=$(ipcmk -Q) && ipcrm -q ${id##* }");
}

static void another_terminal_is_closed(void **state)
{
    struct world *world = *state;
    const char *name = job_await(job_start_on_terminal(world, "tty; read x"), "\r");

    assert_blocked(world, LANDLOCK,
                   world_text(world, "echo >%.*s", (int)strcspn(name, "\r"), name));
}

static void a_denied_path_in_a_readable_tree_leaves_its_siblings(void **state)
{
    struct world *world = *state;
    const char *options = LANDLOCK " --profile split";

    assert_ok(shell(world, "cd $X && mkdir -p a/hidden/shown b && ln -s hidden/f a/link && "
                           "for d in . a a/hidden a/hidden/shown b; do echo $d >$d/f; done"));
    world_write(world, "../.config/wicket/profiles/split.profile",
                world_text(world,
                           "include default\nread %s\ndeny %s/a/hidden\ndeny %s/b/later\n"
                           "read %s/a/hidden/shown\n",
                           world->outside, world->outside, world->outside, world->outside));
    assert_prints(sandboxed(world, options, "cd $X && cat f a/f b/f a/hidden/shown/f && ls"),
                  ".\na\nb\na/hidden/shown\na\nb\nf\n");
    assert_blocked(world, options, "cat $X/a/hidden/f");
    assert_blocked(world, options, "cat $X/a/link");

    struct job *run =
        job_start(world, "%s", in_sandbox(world, options, "echo up; read x; cat $X/b/later"));
    job_await(run, "up");
    assert_ok(shell(world, "echo secret >$X/b/later"));
    assert_refused(job_finish(run));
}

/* The daemon holds the pipe open, so `cat` ends only once it is dead. */
#define WITH_DAEMON "(setsid sh -c 'trap \"\" TERM HUP; echo up; touch up; exec sleep 600' &); "

static void nothing_outlives_the_run(void **state)
{
    struct world *world = *state;

    assert_prints(shell(world, "%s | cat",
                        in_sandbox(world, LANDLOCK, WITH_DAEMON "until [ -e up ]; do :; done")),
                  "up\n");
}

static void nothing_outlives_a_killed_supervisor(void **state)
{
    struct world *world = *state;
    struct job *run =
        job_start(world, "{ %s & echo $! >$X/pid; } | { cat; echo closed; }",
                  in_sandbox(world, LANDLOCK, "echo $TMPDIR >temp; " WITH_DAEMON "sleep 600"));

    job_await(run, "up");
    assert_ok(shell(world, "test -d \"$(cat temp)\""));
    assert_ok(shell(world, "until [ -s $X/pid ]; do :; done; kill -9 $(cat $X/pid)"));
    job_await(run, "closed");
    assert_ok(shell(world, "test ! -e \"$(cat temp)\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_KERNELS(files_outside_are_closed),
        ON_BOTH_KERNELS(a_readable_file_cannot_be_truncated),
        WORLD_TEST(metadata_outside_cannot_be_changed),
        WORLD_TEST(a_file_outside_stays_closed_once_it_is_removed),
        WORLD_TEST(subvolumes_cannot_be_made_or_removed),
        WORLD_TEST(attributes_outside_cannot_be_set),
        ON_ALL_KERNELS(the_hosts_ports_are_closed),
        ON_BOTH_KERNELS(the_proxys_port_is_closed_at_another_address),
        WORLD_TEST(listening_on_a_port_does_not_open_the_hosts_server_there),
        WORLD_TEST(the_unspecified_address_leads_only_to_the_first_loopback_address),
        ON_ALL_KERNELS(the_hosts_unix_sockets_are_closed),
        ON_ALL_KERNELS(processes_outside_are_out_of_reach),
        ON_BOTH_KERNELS(the_launchers_environment_is_unreadable),
        ON_BOTH_KERNELS(a_signal_to_the_group_stays_inside),
        ON_BOTH_KERNELS(a_signal_stays_inside_while_its_sender_changes_group),
        WORLD_TEST(a_survivor_cannot_take_the_place_of_a_killed_monitor),
        WORLD_TEST(system_v_ipc_is_closed),
        WORLD_TEST(another_terminal_is_closed),
        WORLD_TEST(a_denied_path_in_a_readable_tree_leaves_its_siblings),
        ON_BOTH_KERNELS(nothing_outlives_the_run),
        WORLD_TEST(nothing_outlives_a_killed_supervisor),
    };

    /* The virtual machine's kernel is old already. */
    if (getenv("WICKET_TEST_ONE_KERNEL") != NULL)
        cmocka_set_skip_filter("* at ABI *");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
