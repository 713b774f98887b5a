#include "approve-cli/review/describe.h"

#include "common/buffer.h"
#include "common/text.h"
#include "schema/store/runs.h"

#include <inttypes.h>
#include <string.h>

/* Bounds that keep a usual request on one screen. */
enum { COMMAND_BYTES = 120, GLIMPSE_BYTES = 130, EARLIER_DECISIONS = 3, EXCEPTIONS = 8 };

char *describe_access(const struct request *request)
{
    AUTO_FREE char *target = text_shell_word(request_final_target(request));
    return xasprintf("%s %s", kind_name(request_final_kind(request)), target);
}

char *describe_terms(const struct terms *terms)
{
    const char *where = terms->everywhere ? ", in every workspace" : "";
    if (terms->once)
        return xasprintf("for one start%s", where);
    if (terms->span == 0)
        return xasprintf("until revoked%s", where);
    return xasprintf("for %s%s", span_format(terms->span).text, where);
}

char *describe_grant_terms(const struct request *grant)
{
    int64_t left = grant->expires_at - clock_now();
    struct terms terms = {.once = grant->once, .everywhere = grant->everywhere};
    if (grant->expires_at != 0)
        terms.span = left > SECOND ? left : SECOND;
    return describe_terms(&terms);
}

static char *command_shown(const struct strings *command)
{
    AUTO_FREE char *text = text_shell_command(command);
    if (strlen(text) <= COMMAND_BYTES)
        return take_pointer(&text);
    int length = COMMAND_BYTES;
    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return xasprintf("%.*s...", length, text);
}

void describe_asker(struct approver *approver, const struct request *request)
{
    struct page *page = &approver->page;
    AUTO_FREE char *workspace = path_shown(request->workspace, approver->places->home);
    page_field(page, "workspace", STYLE_PLAIN, "%s", workspace);

    AUTO(run_free) struct run run = {0};
    struct error err = {0};
    if (request->run == NULL)
        return;
    if (!run_get(approver->store, request->run, &run, &err)) {
        page_field(page, "run", STYLE_WARNING, "%s", err.cause);
        return;
    }
    AUTO_FREE char *command = command_shown(&run.command);
    page_field(page, "command", STYLE_PLAIN, "%s", command);
    page_field(page, request->origin == ORIGIN_REFUSAL ? "seen" : "asked", STYLE_PLAIN,
               "%s, in run %s (%s%s%sprofile %s, %s)", time_ago(request->asked_at).text, run.id,
               run.service != NULL ? "service " : "", run.service != NULL ? run.service : "",
               run.service != NULL ? ", " : "", run.profile,
               run.ended_at == 0 && run_is_live(approver->places, run.id) ? "live" : "ended");
}

bool describe_reason(struct page *page, const struct request *request, size_t most_lines)
{
    if (request->origin == ORIGIN_REFUSAL)
        page_field(page, "wicket saw", STYLE_PLAIN, "%s",
                   request->reason != NULL ? request->reason : "an attempt that was refused");
    return request->origin != ORIGIN_AGENT ||
           page_claim(page, request->reason != NULL ? request->reason : "", most_lines);
}

static void describe_earlier(struct approver *approver, const struct request *request,
                             const char *target)
{
    AUTO(requests_free) struct requests decided = {0};
    struct error err = {0};
    struct request_filter filter = {
        .states = ~STATE_BIT(STATE_PENDING),
        .target = target,
        .newest = EARLIER_DECISIONS,
    };
    if (!requests_list(approver->store, &filter, &decided, &err))
        page_field(&approver->page, "earlier", STYLE_WARNING, "%s", err.cause);
    for (size_t i = 0; i < decided.count; i++) {
        const struct request *earlier = &decided.items[i];
        if (earlier->id == request->id)
            continue;
        AUTO(buffer_free) struct buffer text = {0};
        bool denied = earlier->state == STATE_DENIED;
        buffer_printf(&text, "request %" PRId64 " (%s) was %s %s", earlier->id,
                      kind_name(earlier->kind), denied ? "denied" : "approved",
                      time_ago(earlier->decided_at).text);
        if (strcmp(earlier->scope, request->scope) != 0)
            buffer_add_text(&text, " in another workspace");
        if (!denied && earlier->state != STATE_APPROVED)
            buffer_printf(&text, ", and is now %s", request_state_name(earlier->state));
        if (earlier->note != NULL)
            buffer_printf(&text, ": %s", earlier->note);
        page_field(&approver->page, "earlier", denied ? STYLE_WARNING : STYLE_PLAIN, "%s",
                   text.data);
    }
}

static void describe_exceptions(struct page *page, const char *label, const struct strings *paths)
{
    AUTO(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < paths->count && i < EXCEPTIONS; i++) {
        AUTO_FREE char *word = text_shell_word(paths->items[i]);
        buffer_printf(&text, " %s", word);
    }
    if (paths->count > EXCEPTIONS)
        buffer_printf(&text, " and %zu more", paths->count - EXCEPTIONS);
    if (paths->count > 0)
        page_field(page, "except", STYLE_PLAIN, "still %s:%s", label, text.data);
}

static void describe_target(struct page *page, const struct proposal *proposal)
{
    const struct request *request = proposal->request;
    AUTO_FREE char *asked = text_shell_word(request->target);
    AUTO_FREE char *target = text_shell_word(proposal->target);
    if (proposal->kind != request->kind || strcmp(asked, target) != 0)
        page_field(page, "asked for", STYLE_PLAIN, "%s %s", kind_name(request->kind), asked);
    page_field(page, kind_name(proposal->kind), STYLE_STRONG, "%s", target);
    if (!proposal->grantable)
        return;

    if (kind_has_path(proposal->kind)) {
        AUTO_FREE char *glimpse = target_glimpse(&proposal->place, GLIMPSE_BYTES);
        page_field(page, "it is", STYLE_PLAIN, "%s", glimpse);
    } else {
        page_field(page, "it lets", STYLE_PLAIN, "%s",
                   proposal->kind == KIND_HOST
                       ? "the run connect there, and send whatever it can read"
                       : "programs on this machine reach that port of the run, on loopback");
    }
    describe_exceptions(page, "hidden", &proposal->hidden);
    describe_exceptions(page, "read-only", &proposal->read_only);
    for (size_t i = 0; i < proposal->warnings.count; i++)
        page_field(page, "warning", STYLE_WARNING, "%s", proposal->warnings.items[i]);
}

void describe_risks(struct page *page, const struct proposal *proposal)
{
    for (size_t i = 0; i < proposal->risks.count; i++)
        page_field(page, "risk", STYLE_RISK, "%s", proposal->risks.items[i]);
    if (!proposal->grantable)
        page_field(page, "blocked", STYLE_RISK, "%s", proposal->obstacle.cause);
}

bool describe_proposal(struct approver *approver, const struct proposal *proposal,
                       size_t reason_lines)
{
    const struct request *request = proposal->request;
    describe_asker(approver, request);
    bool whole = describe_reason(&approver->page, request, reason_lines);
    describe_earlier(approver, request, proposal->target);
    describe_target(&approver->page, proposal);
    describe_risks(&approver->page, proposal);
    return whole;
}

void describe_as_json(struct approver *approver, const struct request *request)
{
    AUTO(proposal_free) struct proposal proposal = {0};
    proposal_make(request, workspace_plan_of(approver, request), &(struct narrowing){0}, &proposal);
    /* A script that approves whatever has no risks must not approve what could not be assessed. */
    if (!proposal.grantable)
        strings_add(&proposal.risks, proposal.obstacle.cause);
    json_t *object = request_to_json(request);
    json_put(object, "risks", json_from_strings(&proposal.risks));
    json_print_line(object, stdout);
    json_decref(object);
}
