#include "broker/rejections.h"

const char *rejection_name(enum rejection cause)
{
    static const char *const names[REJECTION_CAUSES] = {
        [REJECTED_UNREADABLE] = "unreadable", [REJECTED_OVERSIZED] = "oversized",
        [REJECTED_MALFORMED] = "malformed",   [REJECTED_FORGED] = "forged",
        [REJECTED_RETIRED] = "retired",       [REJECTED_REPLAYED] = "replayed",
        [REJECTED_QUEUE_FULL] = "queue_full",
    };
    return names[cause];
}

int64_t rejections_fresh(const struct rejections *rejections)
{
    int64_t total = 0;
    for (enum rejection cause = 0; cause < REJECTION_CAUSES; cause++)
        total += rejections->fresh[cause];
    return total;
}

bool rejections_are_due(const struct rejections *rejections)
{
    int64_t fresh = rejections_fresh(rejections);
    return fresh > 0 && fresh >= rejections->recorded;
}

json_t *rejections_to_json(const struct rejections *rejections)
{
    json_t *causes = json_object();
    for (enum rejection cause = 0; cause < REJECTION_CAUSES; cause++)
        if (rejections->fresh[cause] > 0)
            json_put(causes, rejection_name(cause), json_integer(rejections->fresh[cause]));
    json_t *detail = json_object();
    json_put(detail, "count", json_integer(rejections_fresh(rejections)));
    json_put(detail, "causes", causes);
    return detail;
}

void rejections_mark_recorded(struct rejections *rejections)
{
    *rejections =
        (struct rejections){.recorded = rejections->recorded + rejections_fresh(rejections)};
}
