// What tensors are made of, apart from Floats and Bools.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ks {

// The element of a tensor of empty tuples.
struct Unit {
  friend bool operator==(Unit, Unit) { return true; }
};

namespace detail {

using Int = std::int64_t;

template <class T>
inline constexpr std::size_t kStoredBytes = __is_empty(T) ? 0 : sizeof(T);

}  // namespace detail
}  // namespace ks
