// Opens a library for the Python package, on a CPU. See Note [Units] in compiler/codegen/units.h.
#pragma once

#define KS_HAS_PREBUILT
#include "ks/detail/binding.h"
#include "ks/detail/binding_leaves.h"
#include "ks/detail/cpu_check.h"
#include "ks/detail/prebuilt/common.h"
