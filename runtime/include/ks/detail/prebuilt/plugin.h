// Opens a plugin, on a CPU. See Note [Units] in compiler/codegen/units.h.
#pragma once

#define KS_HAS_PREBUILT
#include "ks/detail/plugin.h"
#include "ks/detail/prebuilt/common.h"
