// C functions over the C++ interface. The definitions go after the C++ header of the same entries, which is in the
// namespace kCppBehindC.
#pragma once

#include <span>
#include <string>

#include "codegen/context.h"
#include "types/program.h"

namespace ksc::codegen {

inline constexpr std::string_view kCppBehindC = "ksc_cpp";

struct CTarget {
  int float_bits = 32;
  bool is_cuda = false;
};

struct CInterface {
  std::string header;
  std::string definitions;
};

// Each name starts with `name_space`, which has `_` for any `::`.
CInterface emit_c_interface(const types::Program& program, std::span<const types::Entry> entries,
                            const std::string& name_space, CTarget target);

// The functions that every library has, such as `PREFIX_version`.
Code emit_c_basics(const std::string& prefix, bool is_cuda);

}  // namespace ksc::codegen
