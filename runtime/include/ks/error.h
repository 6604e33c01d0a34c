#pragma once

#include <exception>

#include "ks/detail/ieee.h"

namespace ks {

// A run-time error of a compiled function. Its text is "FILE:LINE:COLUMN: error: ...".
class Error : public std::exception {
 public:
  explicit Error(const char* message) noexcept {
    for (unsigned k = 0; k + 1 < sizeof message_ && message[k] != '\0'; ++k) message_[k] = message[k];
  }

  const char* what() const noexcept override { return message_; }

 private:
  char message_[2048] = {};  // Inline, so that running out of memory can be reported too.
};

}  // namespace ks
