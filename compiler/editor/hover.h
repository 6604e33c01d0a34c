#pragma once

#include <string>

#include "editor/analysis.h"
#include "editor/cursor.h"

namespace ksc::editor {

// The type of the form at the cursor, and for a name its declaration and comment, in Markdown. It may be empty.
std::string describe(const Analysis& analysis, const Cursor& cursor);

// `x : Float`, or just the name if its type is not known.
std::string describe(const Analysis& analysis, const Variable& variable);

// What a primitive takes, a line for each overload.
std::string describe_primitive(std::string_view name);

}  // namespace ksc::editor
