#pragma once

#include <span>
#include <string>

#include "ir/ir.h"
#include "types/program.h"
#include "codegen/options.h"

namespace ksc::codegen {

// Needs: a bufferized module without derivatives, whose entries were lowered from these. For CUDA, it has kernels.
std::string emit_cpp(const ir::Module& module, const Sources& sources, const types::Program& program,
                     std::span<const types::Entry> entries, const Options& options);

}  // namespace ksc::codegen
