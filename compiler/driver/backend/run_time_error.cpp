#include "driver/backend/run_time_error.h"

#include <cstdio>
#include <string>

#include "support/utf8.h"

namespace ksc::driver {
namespace {

// The form that opens at a place, so that all of it is marked.
Location form_at(FileId file, LineColumn place, const Sources& sources, const types::Program& program) {
  const std::string_view line = sources.line(file, place.line);
  std::size_t byte = 0;
  for (int column = 0; byte < line.size(); ++byte) {
    if (!continues_character(line[byte]) && ++column == place.column) break;
  }
  const auto offset = static_cast<std::uint32_t>(line.data() + byte - sources.text(file).data());
  for (const types::Expr& expr : program.exprs) {
    if (expr.location.file == file && expr.location.offset == offset) return expr.location;
  }
  return {file, offset, 1};
}

}  // namespace

UserError run_time_error(std::string_view message, const Sources& sources, const types::Program& program) {
  constexpr std::string_view kLabel = "error: ";
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const FileId file(index);
    if (!message.starts_with(sources.path(file))) continue;
    const std::string rest(message.substr(sources.path(file).size()));
    LineColumn place;
    int text_start = 0;
    if (std::sscanf(rest.c_str(), ":%d:%d: error: %n", &place.line, &place.column, &text_start) == 2 &&
        text_start > 0) {
      return UserError(rest.substr(static_cast<std::size_t>(text_start)), form_at(file, place, sources, program));
    }
  }
  const std::size_t label = message.find(kLabel);
  return UserError(std::string(label == std::string_view::npos ? message : message.substr(label + kLabel.size())));
}

}  // namespace ksc::driver
