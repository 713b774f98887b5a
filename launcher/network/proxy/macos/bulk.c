/* macOS has nothing like splice(), so all is left to read() and write(). */
#include "launcher/network/proxy/bulk.h"

bool bulk_open(struct bulk *bulk, struct error *err)
{
    (void)err;
    *bulk = (struct bulk){{-1, -1}};
    return true;
}

ssize_t bulk_move(const struct bulk *bulk, int from, int to, size_t most, struct buffer *rest)
{
    (void)bulk, (void)from, (void)to, (void)most, (void)rest;
    return 0;
}
