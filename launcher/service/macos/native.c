#include "launcher/service/manager.h"

const struct manager *const native_manager = &launchd_manager;
