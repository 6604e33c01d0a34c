// The largest programs that ksc reads. Each limit is far above real use, and bounds the compiler's time or memory.
#pragma once

#include <cstddef>

namespace ksc::syntax {

constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxBracketDepth = 200'000;
constexpr std::size_t kMaxDerivations = 16;  // In one name.
constexpr std::size_t kMaxTypeWeight = 1'000'000;
constexpr int kMaxRank = 16;
// Past this the file is not a program at all, and its errors would only fill the memory.
constexpr std::size_t kMaxMalformedForms = 1000;

}  // namespace ksc::syntax
