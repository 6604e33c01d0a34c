// From files to declarations.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/ast.h"
#include "syntax/draft.h"
#include "syntax/imports.h"

namespace ksc::syntax {

// Starts the path of each file of the prelude.
inline constexpr std::string_view kPreludeFolder = "<prelude>/";

// A library is a part of the prelude that a program has only if it imports it, and that also lends it its types.
enum class Origin : std::uint8_t { kPrelude, kLibrary, kGiven, kImported };

struct File {
  Origin origin;
  std::vector<Declaration> declarations;

  bool is_built_in() const { return origin == Origin::kPrelude || origin == Origin::kLibrary; }
};

struct Input {
  std::string path;
  std::optional<std::string> bytes;  // Read from the path if absent.
};

// The prelude, the inputs, then what they import, each file once. Nothing if one of them could not be read as
// s-expressions, since checking the rest would only report the names that it defines.
std::optional<std::vector<File>> load(std::span<const Input> inputs, Sources& sources, Diagnostics& diagnostics,
                                      Imports* imports = nullptr);

// The bytes of the files that an editor has open, by their canonical paths.
using OpenFiles = std::map<std::string, std::string_view>;

// The same for an editor, which wants all that can be made of faulty files. It gives a draft of each file that is text.
std::vector<File> load_drafts(const Input& input, const OpenFiles& open, std::map<FileId, Draft>& drafts,
                              Sources& sources, Diagnostics& diagnostics);

// The first steps of loading, for one file: to its bytes, and from those to its text. Each gives nothing after an
// error.
std::optional<std::string> read_source(const std::string& path, Location named_at, Diagnostics& diagnostics);
FileId add_source(const std::string& path, std::string_view bytes, Location named_at, Sources& sources,
                  Diagnostics& diagnostics);

// The name of the library that defines such a function, for a program that has forgotten to import it.
std::optional<std::string_view> find_library_of(std::string_view function);

}  // namespace ksc::syntax
