// C functions over the C++ interface. The definitions go after the C++ header of the same entries, which is in the
// namespace kCppBehindC.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/storage.h"
#include "types/program.h"

namespace ksc::codegen {

inline constexpr std::string_view kCppBehindC = "ksc_cpp";

struct CTarget {
  int float_bits = 32;
  bool is_cuda = false;
  ir::Storage storage{};
};

// Where the tensors of a result go.
enum class CResults : std::uint8_t {
  kNew,
  kInto,    // They are made in the caller's tensors.
  kCopied,  // They are copied there, so those may be ragged.
};

struct CInterface {
  std::string header;
  std::string definitions;
};

// Each name starts with `name_space`, which has `_` for any `::`.
CInterface emit_c_interface(const types::Program& program, std::span<const types::Entry> entries,
                            const std::string& name_space, CTarget target);

// The definitions for a caller that learns the types only at run time. The entry becomes
//   ks_status ksc_call(void* const* slots, void* stream);
// where each slot points to what the C function would take, and the message is at ksc_last_error().
std::string emit_c_binding(const types::Program& program, const types::Entry& entry, CTarget target, CResults results);

}  // namespace ksc::codegen
