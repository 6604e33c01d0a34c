#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ksc::codegen {

enum class Form : std::uint8_t { kHeader, kProgram, kPlugin };

struct Options {
  Form form = Form::kHeader;
  std::string name_space;
  std::vector<std::string> includes;
  bool counts_operations = false;
  bool is_cuda = false;
  bool may_part_kernels = false;  // The text is also to compile without them. See Note [Dialects] in the runtime.
  bool is_interruptible = false;  // Long loops call check_interrupt, of ks/detail/interrupt.h.
  bool marks_origins = false;
};

}  // namespace ksc::codegen
