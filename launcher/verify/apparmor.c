#include "launcher/verify/apparmor.h"

#include "common/memory.h"
#include "common/platform.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

/* packaging/apparmor/wicket is this text for /usr/bin/wicket; a test keeps them the same. */
bool apparmor_print_profile(struct error *err)
{
    AUTO_FREE char *binary = self_path();

    if (binary == NULL)
        return FAIL_ERRNO(err, "cannot find wicket's own path");
    AUTO_FREE char *safe = text_safe(binary);
    if (strpbrk(safe, "\"\\*?[]{}^@") != NULL) {
        error_set(err, "AppArmor would read %s as a pattern", binary);
        return ADVISE(err, "install wicket under a plain path, as `sudo make install` does");
    }
    (void)printf("# Lets wicket make the user namespace that its sandbox is built in.\n"
                 "abi <abi/4.0>,\n"
                 "include <tunables/global>\n"
                 "\n"
                 "profile wicket \"%s\" flags=(unconfined) {\n"
                 "  userns,\n"
                 "\n"
                 "  include if exists <local/wicket>\n"
                 "}\n",
                 binary);
    return true;
}

char *apparmor_install_command(void)
{
    AUTO_FREE char *binary = self_path();
    AUTO_FREE char *word = text_shell_word(binary != NULL ? binary : "wicket");

    return xasprintf("%s doctor --apparmor-profile | sudo tee /etc/apparmor.d/wicket >/dev/null && "
                     "sudo apparmor_parser -r /etc/apparmor.d/wicket",
                     word);
}
