/* Puts a service in place, and takes it away. */
#ifndef WICKET_LAUNCHER_SERVICE_INSTALL_H
#define WICKET_LAUNCHER_SERVICE_INSTALL_H

#include "launcher/service/definition.h"

/* Fails if a run could have written the wicket that a unit would start, or the service could. */
MUST_CHECK bool service_check_binary(const struct places *places, struct provenance *provenance,
                                     const struct plan *plan, struct error *err);
/* Replaces a service of the same name. With `start` false the manager is not told. */
MUST_CHECK bool service_install(const struct manager *manager, const struct places *places,
                                struct provenance *provenance, const struct definition *definition,
                                bool start, struct error *err);
/* If the manager cannot stop it, the service is removed all the same, and this fails. */
MUST_CHECK bool service_remove(const struct manager *manager, const struct places *places,
                               struct provenance *provenance, const char *name, struct error *err);

#endif
