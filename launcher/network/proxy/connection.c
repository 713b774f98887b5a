#include "launcher/network/proxy/connection.h"

#include "common/channel.h"
#include "common/clock.h"

#define LINGER_TIME (5 * SECOND)

void report_problem(const struct proxy *proxy, enum report_kind kind, const char *problem)
{
    struct proxy_report report = {.kind = kind};
    (void)snprintf(report.problem, sizeof report.problem, "%s", problem);
    bool told = channel_send(proxy->supervisor, &report, sizeof report, -1);
    (void)told;
}

void connection_end(struct connection *connection, bool reset)
{
    connection->phase = ENDED;
    link_close(&connection->link, reset);
}

void connection_linger(struct connection *connection)
{
    struct link *link = &connection->link;
    link->down.mode = FLOW_PAUSED;
    link->up.mode = FLOW_DISCARDING;
    flow_close(&link->up);
    link_set_deadline(link, LINGER_TIME);
    connection->phase = LINGERING;
}

void connection_send_error(struct connection *connection, const char *status, const char *format,
                           ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    http_write_error(status, text, &connection->link.down.queued);
    connection_linger(connection);
}

void connection_tunnel(struct connection *connection)
{
    const struct body endless = {.state = BODY_ENDLESS};
    flow_pass(&connection->link.up, endless);
    flow_pass(&connection->link.down, endless);
    connection->phase = TUNNELLING;
}

bool connection_has_upstream(const struct connection *connection)
{
    return connection->upstream.host.port != 0;
}

void connection_dial(struct connection *connection, struct dial_options options)
{
    connection->options = options;
    connection->link.up.mode = FLOW_PAUSED;
    link_set_deadline(&connection->link, 0);
    connection->phase = READY_TO_DIAL;
}
