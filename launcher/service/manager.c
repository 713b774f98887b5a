#include "launcher/service/manager.h"

#include "common/run_program.h"
#include "common/text.h"

bool manager_call(const struct trusted_program *program, const char *const *words,
                  struct error *err)
{
    AUTO(strings_free) struct strings command = {0};

    if (run_program(program->path, words, program->environment.items, err))
        return true;
    strings_add_words(&command, words);
    AUTO_FREE char *shown = text_shell_command(&command);
    error_prefix(err, "`%s` failed", shown);
    return false;
}
