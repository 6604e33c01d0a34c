#pragma once

#include <string>
#include <string_view>

namespace ksc {

// The C++ spelling of a name. Each character other than an ASCII letter or digit becomes `_`, a keyword or a common
// macro gains a last `_`, and a leading digit gains a first `_`. Different names may give one identifier.
std::string cpp_identifier(std::string_view name);

// Whether a namespace of this name would clash with the C library's functions, as `tanh` would, or with `main`.
bool is_global_name(const std::string& identifier);

}  // namespace ksc
