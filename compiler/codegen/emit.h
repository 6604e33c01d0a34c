#pragma once

#include <span>
#include <string>

#include "ir/ir.h"
#include "types/program.h"

namespace ksc::codegen {

enum class Form : std::uint8_t { kHeader, kProgram, kPlugin };

struct Options {
  Form form = Form::kHeader;
  std::string name_space;
  std::vector<std::string> includes;
  bool counts_operations = false;
  bool is_cuda = false;
  bool is_interruptible = false;  // Long loops call check_interrupt, of ks/detail/interrupt.h.
};

// Needs: a bufferized module without derivatives, whose entries were lowered from these. For CUDA, it has kernels.
std::string emit_cpp(const ir::Module& module, const Sources& sources, const types::Program& program,
                     std::span<const types::Entry> entries, const Options& options);

}  // namespace ksc::codegen
