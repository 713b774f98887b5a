/* Written from published profiles and headers; it has not been run on a Mac. */
#include "launcher/network/proxy/confine.h"

#include <stddef.h>
#include <stdint.h>

/* As in <sandbox.h>, which marks them deprecated although there is no successor. */
int sandbox_init(const char *profile, uint64_t flags, char **problem);
void sandbox_free_error(char *problem);

static const char profile[] =
    "(version 1)\n"
    "(deny default)\n"
    "(allow network-outbound (remote ip \"*:*\") (literal \"/private/var/run/mDNSResponder\"))\n"
    "(allow network-inbound (local ip \"localhost:*\"))\n"
    "(allow system-socket)\n"
    "(allow sysctl-read)\n"
    "(allow mach-lookup (global-name \"com.apple.dnssd.service\")\n"
    "  (global-name \"com.apple.SystemConfiguration.DNSConfiguration\")\n"
    "  (global-name \"com.apple.system.notification_center\"))\n"
    "(allow file-read-metadata (literal \"/etc\") (literal \"/var\"))\n"
    "(allow file-read* (subpath \"/usr/lib\") (subpath \"/System/Library\")\n"
    "  (literal \"/private/etc/hosts\") (literal \"/private/etc/resolv.conf\")\n"
    "  (literal \"/private/var/run/resolv.conf\"))\n";

bool proxy_confine(struct error *err)
{
    char *problem = NULL;
    if (sandbox_init(profile, 0, &problem) == 0)
        return true;
    error_set(err, "cannot apply its sandbox: %s", problem != NULL ? problem : "no reason given");
    sandbox_free_error(problem);
    return false;
}
