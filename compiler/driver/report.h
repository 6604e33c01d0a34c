// How the driver tells the user of an error.
#pragma once

#include <string>

#include "support/diagnostics.h"

namespace ksc::driver {

Colour colour_of_errors();

// Writes to standard error, after whatever the program has printed.
void print_error(const std::string& text);

// Reports the error and ends the process with status 1, from any thread, without unwinding the stack.
[[noreturn]] void exit_with(const Sources& sources, const UserError& error);

}  // namespace ksc::driver
