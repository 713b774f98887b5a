/* Any bytes parse, and what was parsed reads back the same once wicket has written it out. */
#include "launcher/home/git_settings_file.h"
#include "profiles/git/programs.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool same(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(git_config_free) struct git_config config = {0};
    git_config_parse(&config, (const char *)data, size);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *first = &config.settings[i];
        AUTO(strings_free) struct strings programs = {0};
        AUTO(buffer_free) struct buffer text = {0};
        AUTO(git_config_free) struct git_config again = {0};
        git_setting_programs(first, &programs);
        git_text_add(&text, first->section, first->subsection, first->name, first->value);
        git_config_parse(&again, text.data, text.length);
        if (again.count != 1 || !same(again.settings->subsection, first->subsection) ||
            !same(again.settings->name, first->name) || !same(again.settings->value, first->value))
            abort();
    }
    return 0;
}
