// Note [Units]
//
// A header stands alone. But a library that ksc builds in order to call it gives the C++ compiler less to do:
//
// - Its first line includes nearly all of the runtime, which is precompiled.
// - The runtime's large functions are only declared. Each is prebuilt, as an object that all programs share.
// - The one source is compiled several times at once, with KS_UNIT counting from 0. Each unit defines some of the large
//   nests, and the first also has the exported functions.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ksc::codegen {

struct Units {
  int count = 1;
  std::string opening;                // The header to precompile, from the runtime's folder.
  std::vector<std::string> prebuilt;  // The source of each object.
};

// The unit for each nest, so that all get about as many lines. The first has `other_lines` already.
std::vector<int> deal_nests(std::span<const std::size_t> lines, std::size_t other_lines, int most_units);

}  // namespace ksc::codegen
