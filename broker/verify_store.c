#include "broker/verify_store.h"

#include "broker/reader_link.h"
#include "common/memory.h"
#include "common/text.h"

static bool check_file(void *reader, const struct submission *claim, const uint8_t *public_key,
                       bool *valid, struct error *err)
{
    char signer[REQUEST_RUN_LENGTH + 1];
    struct reader_answer answer;

    *valid = false;
    if (claim->file_length > REQUEST_FILE_LIMIT ||
        !request_file_run(claim->file, claim->file_length, signer) ||
        !text_equal(signer, claim->run) ||
        !request_file_verify(claim->file, claim->file_length, public_key))
        return true;
    if (!reader_parse(reader, claim->file, claim->file_length, &answer, err))
        return false;
    *valid = answer.verdict == READER_PARSED && answer.body.kind == claim->kind &&
             text_equal(answer.body.target, claim->target) &&
             text_equal(answer.body.reason, claim->reason) &&
             text_equal(answer.body.nonce, claim->nonce);
    return true;
}

bool verify_store(struct store *store, const char *anchor, struct audit_result *result,
                  struct error *err)
{
    AUTO(subprocess_stop) struct subprocess reader = {.channel = -1};
    struct audit audit = {.anchor = anchor, .check_file = check_file, .context = &reader};
    bool finished = audit_verify(store, &audit, err);

    *result = audit.result;
    return finished;
}
