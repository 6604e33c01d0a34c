// A snapshot holds the text of a program and of its imports, which are named from the program's folder.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/source.h"
#include "syntax/imports.h"

namespace ksc::driver {

nlohmann::json take_snapshot(const std::string& path, const syntax::Imports& imports, const Sources& sources);

// Gives the text of the program.
std::string open_snapshot(const std::string& path, const nlohmann::json& snapshot, syntax::Imports& imports);

}  // namespace ksc::driver
