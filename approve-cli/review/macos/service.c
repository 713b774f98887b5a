#include "approve-cli/review/report.h"

#include "common/memory.h"
#include "common/text.h"

#include <unistd.h>

char *service_restart_command(const char *name)
{
    AUTO_FREE char *agent = xasprintf("gui/%u/wicket.%s", (unsigned)getuid(), name);
    AUTO_FREE char *word = text_shell_word(agent);
    return xasprintf("launchctl kickstart -k %s", word);
}
