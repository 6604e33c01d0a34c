#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "editor/analysis.h"
#include "editor/symbols.h"

namespace ksc::editor {

struct Completion {
  std::string name;
  Kind kind;
  std::string detail;  // A type, or a declaration's header.
  std::string_view comment;
};

struct Completions {
  Location replaced;              // The part of a name that is typed so far.
  std::vector<Completion> items;  // The nearest in scope come first.
};

// Every name that can stand at the offset. The editor narrows them down to what is typed.
Completions complete(const Analysis& analysis, std::uint32_t offset);

}  // namespace ksc::editor
