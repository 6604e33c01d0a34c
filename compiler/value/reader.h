#pragma once

#include <span>
#include <string_view>

#include "value/layout.h"
#include "value/value.h"

namespace ksc::value {

// Takes a value apart in the order of its text: the sizes of a tensor, and then each of its elements.
class Reader {
 public:
  explicit Reader(const Value& value);

  const Layout layout;

  std::span<const std::int64_t> sizes(const Layout& tensor);
  double number(const Layout& scalar);
  std::int64_t integer(const Layout& scalar) { return take<std::int64_t>(scalar); }
  bool boolean(const Layout& scalar) { return take<std::uint8_t>(scalar) != 0; }
  std::string_view string(const Layout& scalar);

 private:
  struct Rest {
    std::span<const std::int64_t> sizes;
    bool is_dense;
    const char* scalars;
  };

  template <class Plain>
  Plain take(const Layout& scalar) {
    Plain plain;
    __builtin_memcpy(&plain, rests_[scalar.first_leaf].scalars, sizeof plain);
    rests_[scalar.first_leaf].scalars += sizeof plain;
    return plain;
  }

  int float_bits_;
  std::vector<Rest> rests_;
};

}  // namespace ksc::value
