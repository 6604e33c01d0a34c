#pragma once

#include <nlohmann/json.hpp>

#include "types/program.h"

namespace ksc::driver {

// What Python needs to call an entry: its names, its comment, and the leaves of its parameters and its result.
nlohmann::json describe_entry(const types::Function& function, const types::Entry& entry);

}  // namespace ksc::driver
