#pragma once

#include <string>

#include "format/tree.h"

namespace ksc::format {

// Indents a file, and breaks the lines that are too long.
std::string lay_out(Node file);

}  // namespace ksc::format
