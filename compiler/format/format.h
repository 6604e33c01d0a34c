// The standard layout of a source file.
#pragma once

#include <optional>
#include <string>

#include "support/diagnostics.h"
#include "support/source.h"

namespace ksc::format {

// The file's tokens and comments with other spaces between them. Nothing if its syntax is at fault: its layout may be
// all that shows what was meant, and it may be no program at all.
std::optional<std::string> format_file(const Sources& sources, FileId file, Diagnostics& diagnostics);

}  // namespace ksc::format
