// The calling convention between ksc and the programs that it loads, which both sides include.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ks::detail {

// Values travel as their leaves, which compiler/value/value.h describes.
struct Argument {
  const std::int64_t* sizes;
  const char* scalars;
  bool is_dense;
};

// The first two start a leaf, and have no bytes.
enum class Piece : int { kDenseLeaf, kRaggedLeaf, kSizes, kScalars, kError };
using Send = void(void* sink, Piece piece, const void* bytes, std::size_t count);

// The type of `ksc_entry_k`. It returns 0 after sending its result, or 1 after sending "FILE:LINE:COLUMN: error: ...".
// Given `best`, it repeats the call for about `budget` seconds instead, and gives the least that one took.
using CallEntry = int(const Argument* leaves, double* best, double budget, void* sink, Send* send);

}  // namespace ks::detail
