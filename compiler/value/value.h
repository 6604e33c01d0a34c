// Plain data: what goes into a function and what comes out, whichever back end runs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "types/type.h"

namespace ksc::value {

// A scalar or an empty tuple, inside any number of tensors. A tuple has the leaves of its parts, and a tensor one for
// each leaf of its element, so a Vec of pairs is two Vecs.
struct Leaf {
  // If it is dense, one size for each axis. Otherwise those of each of its tensors, a tensor before its elements.
  std::vector<std::int64_t> sizes;
  bool is_dense = true;
  // Row-major. A Float is 4 or 8 bytes, an Integer 8, a Bool 1, an empty tuple 0, and a String its length as an
  // Integer and then its bytes.
  std::string scalars;

  friend bool operator==(const Leaf&, const Leaf&) = default;
};

// Reader and Writer go through one element by element. An opaque value is its contents.
struct Value {
  types::Type type;
  int float_bits = 32;
  std::vector<Leaf> leaves;

  friend bool operator==(const Value&, const Value&) = default;
};

// The one argument of a function with these values for its parameters.
Value pack(std::vector<Value> values, int float_bits);

// Makes each leaf dense whose rows are alike.
void make_dense(Value& value);

}  // namespace ksc::value
