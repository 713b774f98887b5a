#include "approve-cli/review/report.h"

#include "common/memory.h"
#include "common/text.h"

char *service_restart_command(const char *name)
{
    AUTO_FREE char *unit = xasprintf("wicket-%s.service", name);
    AUTO_FREE char *word = text_shell_word(unit);
    return xasprintf("systemctl --user restart %s", word);
}
