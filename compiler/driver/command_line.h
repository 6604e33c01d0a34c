#pragma once

#include <string>
#include <variant>
#include <vector>

#include "driver/commands/commands.h"

namespace ksc::driver {

using Command =
    std::variant<Print, Check, Run, Call, Build, Gradcheck, Bench, Explain, Format, LanguageServer, Legacy, Bind>;

// Throws a UsageError.
Command parse_command_line(const std::vector<std::string>& arguments);

}  // namespace ksc::driver
