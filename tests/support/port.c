#include "tests/support/port.h"

#include "common/file.h"
#include "tests/support/world.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

unsigned reserve_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    AUTO_CLOSE int client = socket(AF_INET, SOCK_STREAM, 0);

    assert_int_equal(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, size), 0);
    /* The side that closes first enters TIME_WAIT. */
    assert_int_equal(close(accept(listener, NULL, NULL)), 0);
    return ntohs(address.sin_port);
}
