/* `log --verify`. */
#include "approve-cli/log/log.h"

#include "common/memory.h"
#include "common/text.h"
#include "schema/audit/verify.h"

#include <inttypes.h>

static void print_verdict_json(const struct audit_result *verdict)
{
    json_t *line = json_object();
    bool sound = !*verdict->problem;

    json_put(line, "ok", json_boolean(sound));
    if (sound) {
        json_put(line, "events", json_integer(verdict->head.seq));
        json_put(line, "requests", json_integer(verdict->requests));
        json_put(line, "signatures", json_integer(verdict->signatures));
        json_put(line, "head", json_from_text(verdict->head.hash));
    } else {
        json_put(line, "seq", verdict->bad_seq ? json_integer(verdict->bad_seq) : json_null());
        json_put(line, "problem", json_from_text(verdict->problem));
    }
    json_print_line(line, stdout);
    json_decref(line);
}

static void print_verdict(const struct audit_result *verdict)
{
    if (*verdict->problem) {
        AUTO_FREE char *problem = text_safe(verdict->problem);

        printf("FAILED: %s\n", problem);
        return;
    }
    printf("ok: the chain is whole and the tables agree with it\n");
    printf("events      %" PRId64 "\n", verdict->head.seq);
    printf("requests    %" PRId64 "\n", verdict->requests);
    printf("signatures  %" PRId64 "\n", verdict->signatures);
    printf("head        %s\n", verdict->head.hash);
    if (verdict->anchor_seq)
        printf("the head that you gave is event %" PRId64 "\n", verdict->anchor_seq);
}

int log_verify(struct store *store, const char *anchor, bool json)
{
    struct audit_result verdict;
    struct error err = {0};

    if (!store_verify(store, anchor, &verdict, &err))
        return error_report(&err);
    if (json)
        print_verdict_json(&verdict);
    else
        print_verdict(&verdict);
    if (!*verdict.problem && verdict.kept_seq < verdict.head.seq)
        warning("the head file vouches for events up to %" PRId64 " only, as after a crash or "
                "during a write",
                verdict.kept_seq);
    return *verdict.problem ? STATUS_FAILED : STATUS_OK;
}
