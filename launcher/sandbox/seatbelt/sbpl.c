/* The frame of a profile, and its sections on the system and the network. */
#include "launcher/sandbox/seatbelt/sbpl.h"

#include "launcher/sandbox/seatbelt/members.h"
#include "launcher/sandbox/seatbelt/sbpl_files.h"
#include "launcher/sandbox/seatbelt/system.h"

#include <unistd.h>

static const char opening[] =
    "(version 1)\n"
    ";; One form, so that a profile that is cut short does not compile\n"
    "(begin\n"
    "(deny default)\n"
    ";; Named as well, in case `default` leaves them out\n"
    "(deny file-map-executable file-clone file-link process-info* lsopen appleevent-send)\n"
    ";; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading\n"
    "(deny system-fcntl (fcntl-command 80 110))\n"
    "\n;; Processes: the run's own\n"
    "(allow process-fork)\n"
    "(allow signal process-info* (target self) (target same-sandbox))\n"
    "(allow ipc-posix-sem)\n"
    "(allow system-socket (socket-domain AF_UNIX))\n";

static const char system_facts[] =
    "\n;; Facts about the machine\n"
    "(allow sysctl-read\n"
    "  (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
    "  (sysctl-name-prefix \"kern.proc.pid.\") (sysctl-name-prefix \"kern.proc.pgrp.\")\n"
    "  (sysctl-name-prefix \"net.routetable.\")\n"
    "  (sysctl-name \"kern.argmax\") (sysctl-name \"kern.boottime\")\n"
    "  (sysctl-name \"kern.hostname\") (sysctl-name \"kern.ngroups\")\n"
    "  (sysctl-name \"kern.secure_kernel\") (sysctl-name \"kern.usrstack64\")\n"
    "  (sysctl-name \"kern.version\") (sysctl-name \"sysctl.proc_cputype\")\n"
    "  (sysctl-name \"sysctl.proc_translated\") (sysctl-name \"vm.loadavg\"))\n"
    ";; Node and Java write these two, which concern only the caller\n"
    "(allow sysctl-write (sysctl-name \"kern.tcsm_enable\") (sysctl-name \"kern.grade_cputype\"))\n"
    "(allow iokit-open (iokit-registry-entry-class \"RootDomainUserClient\"))\n"
    "(allow ipc-posix-shm-read* (ipc-posix-name \"apple.shm.notification_center\"))\n";

/* None of these starts a program, or reads the keychain, the pasteboard or preferences. */
static const struct {
    const char *name;
    const char *purpose;
} mach_services[] = {
    {"com.apple.system.opendirectoryd.libinfo", "user and group names"},
    {"com.apple.system.opendirectoryd.membership", "group membership"},
    {"com.apple.system.notification_center", "changes of time zone and the like"},
    {"com.apple.system.logger", "the system log"},
    {"com.apple.logd", "the system log"},
    {"com.apple.bsd.dirhelper", "the names of per-user directories"},
    {"com.apple.PowerManagement.control", "staying awake"},
    {"com.apple.FSEvents", "watching files"},
};

static const char devices[] =
    "\n;; The root itself, without which dyld aborts\n"
    "(allow file-read* file-test-existence (literal \"/\"))\n"
    "\n;; Devices, and terminals made inside\n"
    "(allow file-read* file-test-existence\n"
    "  (literal \"/dev/random\") (literal \"/dev/urandom\") (literal \"/dev/autofs_nowait\")\n"
    "  (literal \"/dev/stdin\") (literal \"/dev/stdout\") (literal \"/dev/stderr\"))\n"
    "(allow pseudo-tty)\n"
    "(allow file-read* file-test-existence file-write* file-ioctl\n"
    "  (literal \"/dev/null\") (literal \"/dev/zero\") (literal \"/dev/tty\")\n"
    "  (literal \"/dev/ptmx\") (literal \"/dev/dtracehelper\") (subpath \"/dev/fd\")\n"
    "  (require-all (regex #\"^/dev/ttys[0-9]+$\") (extension \"com.apple.sandbox.pty\")))\n";

static const char fixed_metadata[] =
    "(allow file-read-metadata file-test-existence\n"
    "  (literal \"/dev\") (literal \"/etc\") (literal \"/tmp\") (literal \"/var\"))\n"
    ";; TIOCSTI, which would type into the user's shell. Some releases lack the name\n"
    "(deny file-ioctl (ioctl-command 2147578994))\n";

static const char open_network[] =
    "(allow network-outbound (remote ip \"*:*\"))\n"
    "(allow network-bind network-inbound (local ip \"*:*\"))\n"
    "(allow system-socket)\n"
    ";; Looking up names and checking certificates\n"
    "(allow network-outbound (remote unix-socket (literal \"/private/var/run/mDNSResponder\")))\n"
    "(allow mach-lookup\n"
    "  (global-name \"com.apple.dnssd.service\") (global-name \"com.apple.trustd.agent\")\n"
    "  (global-name \"com.apple.SystemConfiguration.DNSConfiguration\"))\n";

static void add_mach_services(const struct plan *plan, struct sbpl *sbpl)
{
    AUTO_FREE char *mark = members_mark(plan);

    buffer_add_text(&sbpl->text, "\n;; Mach services\n(allow mach-lookup\n");
    for (size_t i = 0; i < COUNT_OF(mach_services); i++)
        buffer_printf(&sbpl->text, "  (global-name \"%s\") ; %s\n", mach_services[i].name,
                      mach_services[i].purpose);
    buffer_add_text(&sbpl->text,
                    "  (global-name (param \"MARK\")) ; none: it marks the run's processes\n)\n");
    strings_adopt(&sbpl->parameters, xasprintf("MARK=%s", mark));
}

/* Only the terminal that the run is on: a pattern would open the user's others too. */
static void add_streams(struct sbpl *sbpl)
{
    buffer_add_text(&sbpl->text, "\n;; The standard streams\n");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        AUTO_FREE char *path = seatbelt_descriptor_path(fd);
        if (path == NULL)
            continue;
        buffer_add_text(&sbpl->text, isatty(fd) ? "(allow file-read* file-write* file-ioctl\n"
                                                : "(allow file-read-metadata\n");
        sbpl_add_literal(sbpl, "STREAM", (size_t)fd, path);
        buffer_add_text(&sbpl->text, ")\n");
    }
}

/* Port by port: a deny of one port after an allow of all is reported not to hold. */
static void allow_connecting(struct buffer *text, unsigned port, const char *label)
{
    buffer_printf(text, "(allow network-outbound (remote tcp \"localhost:%u\")) ; %s\n", port,
                  label);
}

static void add_allowlist(const struct launch *launch, struct buffer *text)
{
    const struct plan *plan = launch->plan;

    if (launch->proxy_port != 0)
        allow_connecting(text, launch->proxy_port, "wicket's proxy");
    /* Clients go round a proxy for these. */
    for (size_t i = 0; i < plan->host_count; i++) {
        const struct host *host = &plan->hosts[i];
        if (!host_is_loopback(host))
            continue;
        allow_connecting(text, host->port != 0 ? host->port : 443, "a service of the host");
        if (host->port == 0)
            allow_connecting(text, 80, "a service of the host");
    }
    for (size_t i = 0; i < plan->port_count; i++) {
        buffer_printf(text, "(allow network-bind network-inbound (local tcp \"localhost:%u\"))\n",
                      (unsigned)plan->ports[i]);
        allow_connecting(text, plan->ports[i], "the run's own server");
    }
}

static void add_network(const struct launch *launch, struct sbpl *sbpl)
{
    const struct plan *plan = launch->plan;

    buffer_printf(&sbpl->text, "\n;; Network: %s\n", net_mode_name(plan->net));
    if (plan->net == NET_OPEN)
        buffer_add_text(&sbpl->text, open_network);
    else if (plan->net == NET_ALLOWLIST)
        add_allowlist(launch, &sbpl->text);
    for (size_t i = 0; i < plan->sockets.count; i++) {
        buffer_add_text(&sbpl->text, "(allow network-outbound (remote unix-socket\n");
        sbpl_add_literal(sbpl, "SOCKET", i + 1, plan->sockets.items[i]);
        buffer_add_text(&sbpl->text, "))\n");
    }
}

void sbpl_generate(const struct launch *launch, struct sbpl *sbpl)
{
    buffer_add_text(&sbpl->text, opening);
    buffer_add_text(&sbpl->text, system_facts);
    add_mach_services(launch->plan, sbpl);
    sbpl_add_regions(launch, sbpl);
    add_network(launch, sbpl);
    buffer_add_text(&sbpl->text, devices);
    add_streams(sbpl);
    buffer_add_text(&sbpl->text, fixed_metadata);
    sbpl_add_ancestors(launch, sbpl);
    buffer_add_text(&sbpl->text, ")\n");
}

void sbpl_free(struct sbpl *sbpl)
{
    buffer_free(&sbpl->text);
    strings_free(&sbpl->parameters);
}
