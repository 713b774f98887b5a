#include "common/config.h"

#include "common/path.h"
#include "common/text.h"
#include "common/words.h"

#include <string.h>

static bool set_notify(struct config *config, const struct strings *words, struct error *err)
{
    if (words->count < 2 || !*words->items[1])
        return FAIL(err, "expected `notify COMMAND ARG...`");
    strings_free(&config->notify);
    for (size_t i = 1; i < words->count; i++)
        strings_add(&config->notify, words->items[i]);
    return true;
}

static bool set_syslog(struct config *config, const struct strings *words, struct error *err)
{
    const char *value = words->count == 2 ? words->items[1] : "";
    config->syslog = strcmp(value, "on") == 0;
    if (!config->syslog && strcmp(value, "off") != 0)
        return FAIL(err, "expected `syslog on` or `syslog off`");
    return true;
}

static bool visit_line(void *config, const struct strings *words, unsigned line, struct error *err)
{
    (void)line;
    const char *name = words->items[0];
    const bool is_notify = text_resembles(name, "notify");
    const char *meant = is_notify ? "notify" : "syslog";
    if (!text_resembles(name, meant)) {
        error_set(err, "unknown setting `%s`", name);
        return ADVISE(err, "the settings are `notify COMMAND ARG...` and `syslog on`");
    }
    if (strcmp(name, meant) != 0)
        return FAIL(err, "unknown setting `%s`; did you mean `%s`?", name, meant);
    if (words->count > 1 && strcmp(words->items[1], "=") == 0)
        return FAIL(err, "a setting is written without `=`");
    return is_notify ? set_notify(config, words, err) : set_syslog(config, words, err);
}

bool config_load(const struct places *places, struct config *config, struct error *err)
{
    *config = (struct config){0};
    AUTO_FREE char *path = path_join(places->config, "config");
    AUTO(buffer_free) struct buffer text = {0};
    bool found;
    if (words_read_file(path, &text, &found, err) &&
        words_parse(path, buffer_text(&text), text.length, visit_line, config, err))
        return true;
    config_free(config);
    return false;
}

void config_free(struct config *config)
{
    strings_free(&config->notify);
    *config = (struct config){0};
}
