#include "driver/backend/depfile.h"

#include <fmt/core.h>

#include "support/error.h"

namespace ksc::driver {
namespace {

// As compilers quote, which CMake and Ninja expect. Make would take the text after a `;` or a line break for commands.
std::string quote_for_make(std::string_view path) {
  if (path.find_first_of(";\n\r") != std::string_view::npos || path.ends_with('\\'))
    throw UserError(fmt::format("a Makefile rule cannot name `{}`; rename it, or leave out --depfile", path));
  std::string text;
  std::size_t backslashes = 0;
  for (const char c : path) {
    // Backslashes stand for themselves, except just before a character that one would quote.
    if (c == ' ' || c == '\t' || c == '#') text.append(backslashes + 1, '\\');
    text.append(c == '$' ? 2 : 1, c);
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace

std::vector<std::string> parse_depfile(std::string_view text) {
  std::vector<std::string> paths(1);
  for (text.remove_prefix(text.find(':') + 1); !text.empty();) {
    if (text.starts_with("\\ ") || text.starts_with("\\\t") || text.starts_with("\\#") || text.starts_with("$$")) {
      paths.back() += text[1];
      text.remove_prefix(2);
    } else {
      const bool separates = text[0] == ' ' || text[0] == '\n' || text.starts_with("\\\n");
      if (separates) {
        paths.emplace_back();
      } else {
        paths.back() += text[0];
      }
      text.remove_prefix(1);
    }
  }
  std::erase(paths, "");
  return paths;
}

std::string format_depfile(std::string_view target, std::span<const std::string> prerequisites) {
  std::string text = quote_for_make(target) + ':';
  for (const std::string& path : prerequisites) text += ' ' + quote_for_make(path);
  return text + '\n';
}

}  // namespace ksc::driver
