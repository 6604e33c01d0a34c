// The names that declarations give, and which of them a name in the text means.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "editor/analysis.h"
#include "editor/cursor.h"

namespace ksc::editor {

enum class Kind : std::uint8_t { kFunction, kType, kRecord, kField, kVariable, kKeyword };

struct Symbol {
  Kind kind;
  std::string name;  // As a use spells it: `f`, `[rev f]`, `.mass`.
  Location location;
  Location whole;   // Of its declaration.
  Location header;  // That, less any body.
  std::string_view comment;
  bool is_built_in;
  std::string_view record;  // Of a field.
};

// Those of the whole program. The user's come first.
std::vector<Symbol> find_symbols(const Analysis& analysis);

// What the name at the cursor means. For a call that has been checked it is one overload, and otherwise all.
std::vector<Symbol> find_meanings(const Analysis& analysis, const Cursor& cursor);

// Where the variable, the function, the type or the imported file at the cursor is defined.
std::vector<Location> find_definitions(const Analysis& analysis, const Cursor& cursor);

// As it is written, with the closing bracket that a header lacks.
std::string spell_header(const Sources& sources, const Symbol& symbol);

}  // namespace ksc::editor
