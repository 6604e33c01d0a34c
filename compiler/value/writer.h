#pragma once

#include <span>
#include <string_view>

#include "value/layout.h"
#include "value/value.h"

namespace ksc::value {

// Puts a value together in the order that a Reader takes it apart.
class Writer {
 public:
  Writer(types::Type type, int float_bits);

  const Layout layout;

  void sizes(const Layout& tensor, std::span<const std::int64_t> sizes);
  // Rounds it to the width of Float.
  void number(const Layout& scalar, double x);
  void integer(const Layout& scalar, std::int64_t n) { put(scalar, n); }
  void boolean(const Layout& scalar, bool truth) { put(scalar, truth); }
  void string(const Layout& scalar, std::string_view text);

  Value finish();

 private:
  template <class Plain>
  void put(const Layout& scalar, Plain plain) {
    value_.leaves[scalar.first_leaf].scalars.append(reinterpret_cast<const char*>(&plain), sizeof plain);
  }

  Value value_;
};

}  // namespace ksc::value
