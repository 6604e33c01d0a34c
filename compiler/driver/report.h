// How the driver tells the user of an error.
#pragma once

#include <span>
#include <string>

#include "ir/ir.h"
#include "support/diagnostics.h"

namespace ksc::driver {

Colour colour_of_errors();

// Writes to standard error, after whatever the program has printed.
void print_error(const std::string& text);

// For a GPU: a loop that misses it costs too much to wait for `ksc explain`.
void print_warnings(const Sources& sources, std::span<const ir::Remark> remarks);

// Reports the error and ends the process with status 1, from any thread, without unwinding the stack.
[[noreturn]] void exit_with(const Sources& sources, const UserError& error);

}  // namespace ksc::driver
