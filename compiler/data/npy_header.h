// The start of a .npy file: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "data/bytes.h"

namespace ksc::data {

struct NpyHeader {
  enum class Kind : char { kFloat = 'f', kSigned = 'i', kUnsigned = 'u', kBool = 'b' };

  Kind kind = Kind::kFloat;
  std::size_t item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;

  // Leaves `bytes` at the first item. Refuses a dtype that is not a plain number or a bool.
  static NpyHeader read(ByteReader& bytes);
  std::string write() const;

  std::string shape_text() const;  // As Python prints it: `(2, 3)`, `(5,)`.
};

}  // namespace ksc::data
