#include "launcher/network/proxy/protocol.h"

#include "common/channel.h"

#include <stdio.h>

void report_problem(int supervisor, enum report_kind kind, const char *problem)
{
    struct proxy_report report = {.kind = kind};
    (void)snprintf(report.problem, sizeof report.problem, "%s", problem);
    bool told = channel_send(supervisor, &report, sizeof report, -1);
    (void)told;
}
