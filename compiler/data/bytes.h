// Little-endian binary data.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include "support/error.h"

namespace ksc::data {

static_assert(std::endian::native == std::endian::little);

template <class Plain>
void append_bytes(std::string& bytes, Plain plain) {
  bytes.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

// Consumes bytes from the front, and never reads past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw UserError("the data is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Plain>
  Plain read() {
    Plain plain;
    std::memcpy(&plain, take(sizeof plain).data(), sizeof plain);
    return plain;
  }

 private:
  std::string_view rest_;
};

}  // namespace ksc::data
