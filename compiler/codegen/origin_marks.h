// For a profile, generated code says where each statement comes from. A `#line` names a made-up file that spells the
// origin, and the C++ compiler carries that name through its optimisations into the debug information.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <optional>
#include <string>

#include "ir/ir.h"

namespace ksc::codegen {

inline std::string mark_origin(const ir::Origin& origin) {
  const Location place = origin.location;
  if (!place.file) return "#line 1 \"/ksc-no-origin\"";
  return fmt::format("#line 1 \"/ksc-origin-{}-{}-{:d}\"", place.file.index(), place.offset, origin.in_reverse_pass);
}

// From a path in the debug information, which may have gained a folder.
inline std::optional<ir::Origin> read_origin(const std::string& text) {
  unsigned file = 0, offset = 0, in_reverse_pass = 0;
  const char* name = text.c_str() + (text.rfind('/') + 1);
  if (std::sscanf(name, "ksc-origin-%u-%u-%u", &file, &offset, &in_reverse_pass) != 3) return std::nullopt;
  return ir::Origin{{FileId(file), offset}, in_reverse_pass != 0};
}

}  // namespace ksc::codegen
