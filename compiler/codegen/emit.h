#pragma once

#include <optional>
#include <span>
#include <string>

#include "codegen/options.h"
#include "codegen/units.h"
#include "ir/ir.h"
#include "types/program.h"

namespace ksc::codegen {

struct Emitted {
  std::string cpp;
  std::string kernels;  // A source for NVRTC, if they may be parted from the rest and call no C++ of the user's.
  std::optional<Units> units;
};

// Needs: a bufferized module without derivatives, whose entries were lowered from these. For CUDA, it has kernels.
Emitted emit_cpp(const ir::Module& module, const Sources& sources, const types::Program& program,
                 std::span<const types::Entry> entries, const Options& options);

}  // namespace ksc::codegen
