// How the protocol names files and places.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/source.h"

namespace ksc::driver::lsp {

// Both count from 0. A character is a unit of UTF-16.
struct Position {
  std::size_t line = 0;
  std::size_t character = 0;
};

Position position_of(const Sources& sources, FileId file, std::uint32_t offset);
// A position past the end of its line, or of the file, stands for that end.
std::uint32_t offset_of(const Sources& sources, FileId file, Position position);

// A URI that names no file, as that of a new buffer does, is its own path.
std::string path_of(std::string_view uri);
std::string uri_of(std::string_view path);

}  // namespace ksc::driver::lsp
