/* `log --verify`. */
#include "approve-cli/log/log.h"

#include "broker/verify_store.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>

static void print_result_json(const struct audit_result *result)
{
    json_t *line = json_object();
    bool ok = !*result->problem;

    json_put(line, "ok", json_boolean(ok));
    if (ok) {
        json_put(line, "events", json_integer(result->head.seq));
        json_put(line, "requests", json_integer(result->requests));
        json_put(line, "signatures", json_integer(result->signatures));
        json_put(line, "head", json_from_text(result->head.hash));
    } else {
        json_put(line, "seq", result->bad_seq ? json_integer(result->bad_seq) : json_null());
        json_put(line, "problem", json_from_text(result->problem));
    }
    json_print_line(line, stdout);
    json_decref(line);
}

static void print_result(const struct audit_result *result)
{
    if (*result->problem) {
        AUTO_FREE char *problem = text_safe(result->problem);

        printf("FAILED: %s\n", problem);
        return;
    }
    printf("ok: the chain is whole and the tables agree with it\n");
    printf("events      %" PRId64 "\n", result->head.seq);
    printf("requests    %" PRId64 "\n", result->requests);
    printf("signatures  %" PRId64 "\n", result->signatures);
    printf("head        %s\n", result->head.hash);
    if (result->anchor_seq)
        printf("the head that you gave is event %" PRId64 "\n", result->anchor_seq);
}

int log_verify(struct store *store, const char *anchor, bool json)
{
    struct audit_result result;
    struct error err = {0};

    if (!verify_store(store, anchor, &result, &err))
        return error_report(&err);
    if (json)
        print_result_json(&result);
    else
        print_result(&result);
    if (!*result.problem && result.head_file_seq < result.head.seq)
        warning("the head file vouches for events up to %" PRId64 " only, as after a crash or "
                "during a write",
                result.head_file_seq);
    return *result.problem ? STATUS_FAILED : STATUS_OK;
}
