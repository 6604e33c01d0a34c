#pragma once

#include <string>

#include "data/bytes.h"
#include "support/error.h"
#include "types/type.h"

namespace ksc::data {

inline const types::Type kFloat = types::Type::floating();
inline const types::Type kInteger = types::Type::integer();
inline const types::Type kBool = types::Type::boolean();
inline const types::Type kString = types::Type::string();

inline types::Type vec(types::Type element) { return types::Type::tensor(1, element); }
inline types::Type matrix(types::Type element) { return types::Type::tensor(2, element); }
inline types::Type tuple(auto... parts) { return types::Type::tuple({parts...}); }

std::string bytes_of(auto... numbers) {
  std::string bytes;
  (append_bytes(bytes, numbers), ...);
  return bytes;
}

// The message of the UserError that `action` throws.
std::string refusal(const auto& action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace ksc::data
