#pragma once

#include "types/check.h"

namespace ksc::types {

// The entry with 1.0 for each scalar of its result, so that only what decides the sizes is computed.
Entry outline_entry(Module& module, const Entry& entry);

}  // namespace ksc::types
