#include "driver/lsp/coordinates.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "support/utf8.h"

namespace ksc::driver::lsp {
namespace {

constexpr std::string_view kScheme = "file:";

// Those of the character that the byte starts, if it starts one.
std::size_t count_units(char byte) {
  return continues_character(byte) ? 0 : static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
}

}  // namespace

Position position_of(const Sources& sources, FileId file, std::uint32_t offset) {
  const int line = sources.line_column({file, offset}).line;
  Position position{.line = static_cast<std::size_t>(line - 1)};
  for (const char* byte = sources.line(file, line).data(); byte < sources.text(file).data() + offset; ++byte)
    position.character += count_units(*byte);
  return position;
}

std::uint32_t offset_of(const Sources& sources, FileId file, Position position) {
  const std::string_view text = sources.text(file);
  const auto end = static_cast<std::uint32_t>(text.size());
  if (position.line >= static_cast<std::size_t>(sources.line_column({file, end}).line)) return end;
  std::string_view rest = sources.line(file, static_cast<int>(position.line) + 1);
  for (std::size_t units = 0; !rest.empty() && (units += count_units(rest.front())) <= position.character;)
    rest.remove_prefix(1);
  return static_cast<std::uint32_t>(rest.data() - text.data());
}

std::string path_of(std::string_view uri) {
  if (!uri.starts_with(kScheme)) return std::string(uri);
  uri.remove_prefix(kScheme.size());
  if (uri.starts_with("//")) uri.remove_prefix(std::min(uri.find('/', 2), uri.size()));
  std::string path;
  while (!uri.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        uri.size() >= 3 && uri[0] == '%' && std::from_chars(&uri[1], &uri[1] + 2, byte, 16).ptr == &uri[1] + 2;
    path += is_escape ? static_cast<char>(byte) : uri.front();
    uri.remove_prefix(is_escape ? 3 : 1);
  }
  return path;
}

std::string uri_of(std::string_view path) {
  std::string uri = fmt::format("{}//", kScheme);
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

}  // namespace ksc::driver::lsp
