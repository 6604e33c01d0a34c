#pragma once

#include <optional>
#include <span>

#include "syntax/load.h"
#include "types/check.h"

namespace ksc::types {

// The part of `check_files` that follows `syntax::load`. Gives nothing exactly when it adds to `diagnostics`.
std::optional<Module> check_loaded(std::span<const syntax::File> files, Diagnostics& diagnostics);

}  // namespace ksc::types
