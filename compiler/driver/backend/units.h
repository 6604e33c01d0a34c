// Builds a library as Note [Units] in codegen/units.h describes.
#pragma once

#include "codegen/units.h"
#include "driver/backend/progress.h"
#include "driver/backend/toolchain.h"

namespace ksc::driver {

// Does what `compiler.compile(whole)` would for a source that stands alone.
std::vector<std::string> compile_units(const CxxCompiler& compiler, const CxxJob& whole, const codegen::Units& units,
                                       Progress& progress);

}  // namespace ksc::driver
