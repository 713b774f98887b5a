/* Parses any bytes as a profile, and checks what holds for all that parse and all that do not. */
#include "common/text.h"
#include "profiles/language/environment.h"
#include "profiles/language/load.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_profile(const struct profile *profile)
{
    for (size_t i = 0; i < profile->rule_count; i++) {
        const struct profile_rule *rule = &profile->rules[i];
        require(text_is_utf8(rule->path) && !strpbrk(rule->path, "\n\r\x1b") && *rule->path != '/');
        require(rule->anchor != ANCHOR_EACH_ROOT || !rule_allows(rule->kind));
    }
    AUTO(strings_free) struct strings environment = {0};
    for (size_t i = 0; i < profile->env.count; i++)
        environment_rule_apply(profile->env.items[i], &environment);
    require(!environment_get(&environment, "HOME"));
    require(profile->limits.memory.value >= 0 && profile->limits.time.value >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Nothing can be beneath it, so an include finds only built-in profiles. */
    char nowhere[] = "/dev/null";
    const struct places places = {nowhere, nowhere, nowhere, nowhere};
    AUTO(profile_source_free)
    struct profile_source source = {.name = xstrdup("fuzz"), .path = xstrdup("fuzz.profile")};
    if (size > 0)
        buffer_add(&source.text, data, size);
    AUTO(profile_free) struct profile profile = {0};
    struct error err = {0};
    if (profile_parse(&places, &source, &profile, &err))
        check_profile(&profile);
    else
        require(text_starts_with(err.cause, "fuzz.profile:"));
    return 0;
}
