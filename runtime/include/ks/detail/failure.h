// The run-time errors. `where` is "FILE:LINE:COLUMN".
#pragma once

#include <cstdio>

#include "ks/detail/element.h"
#include "ks/error.h"

namespace ks::detail {

template <class... Details>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* where, const char* format, Details... details) {
  char message[sizeof(Error)];
  const int length = std::snprintf(message, sizeof message / 2, "%s: error: ", where);
  char* rest =
      message + (length < static_cast<int>(sizeof message / 2) ? length : static_cast<int>(sizeof message / 2) - 1);
  if constexpr (sizeof...(details) == 0) {
    std::snprintf(rest, sizeof message / 2, "%s", format);
  } else {
    std::snprintf(rest, sizeof message / 2, format, details...);
  }
  throw Error(message);
}

[[noreturn, gnu::cold]] inline void fail_index(const char* where, long long index, long long size) {
  fail(where, "index %lld is out of range for size %lld", index, size);
}
[[noreturn, gnu::cold]] inline void fail_size(const char* where, long long size) {
  fail(where, size < 0 ? "size %lld is negative" : "size %lld is too large", size);
}
[[noreturn, gnu::cold]] inline void fail_mismatch(const char* where, long long a, long long b) {
  fail(where, "sizes do not match: %lld and %lld", a, b);
}
[[noreturn, gnu::cold]] inline void fail_tangent(const char* where, long long tangent, long long value) {
  fail(where, "a tangent has size %lld, but its value has size %lld", tangent, value);
}
[[noreturn, gnu::cold]] inline void fail_slice(const char* where, long long count, long long start, long long size) {
  fail(where, "a slice of %lld elements from %lld does not lie within size %lld", count, start, size);
}
[[noreturn, gnu::cold]] inline void fail_to_int(const char* where, double number) {
  fail(where, "%g does not fit in an Integer", number != number ? __builtin_nan("") : number);
}

}  // namespace ks::detail
