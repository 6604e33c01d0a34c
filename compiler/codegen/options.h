#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ksc::codegen {

enum class Form : std::uint8_t { kHeader, kBinding, kProgram, kPlugin };

// Where the tensors of a result go, in C.
enum class CResults : std::uint8_t {
  kNew,
  kInto,    // They are made in the caller's tensors.
  kCopied,  // They are copied there, so those may be ragged. Only a binding does this.
};

struct Options {
  Form form = Form::kHeader;
  std::string name_space;
  std::vector<std::string> includes;
  bool counts_operations = false;
  bool is_cuda = false;
  bool may_part_kernels = false;  // The text is also to compile without them. See Note [Dialects] in the runtime.
  bool marks_origins = false;
  int most_units = 0;                 // If any, the text is to be compiled as codegen/units.h says.
  CResults results = CResults::kNew;  // Of a binding.

  // Long loops call check_interrupt, of ks/detail/interrupt.h.
  bool is_interruptible() const { return form == Form::kBinding; }
};

}  // namespace ksc::codegen
