#include "support/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "support/utf8.h"

namespace ksc {
namespace {

constexpr std::size_t kMaxErrorsShown = 20;
// Generated programs have very long lines, of which we show this many bytes on each side of the place.
constexpr std::size_t kContextBytes = 100;
constexpr std::size_t kLongestText = 10'000;

constexpr std::string_view kBold = "\033[1m";
constexpr std::string_view kRed = "\033[1;31m";
constexpr std::string_view kBlue = "\033[1;34m";
constexpr std::string_view kCyan = "\033[1;36m";

std::size_t start_of_character(std::string_view text, std::size_t at) {
  while (at > 0 && at < text.size() && continues_character(text[at])) --at;
  return at;
}

// A user's text must not drive the terminal, nor flood it. Each control character takes one column, so that marks line
// up.
std::string printable(std::string_view text) {
  std::string result(text);
  if (text.size() > kLongestText) {
    result = fmt::format("{} ... {}", text.substr(0, start_of_character(text, kLongestText / 2)),
                         text.substr(start_of_character(text, text.size() - kLongestText / 2)));
  }
  std::ranges::replace(result, '\t', ' ');
  return replace_controls(result, '?');
}

class Renderer {
 public:
  Renderer(const Sources& sources, Colour colour) : sources_(sources), colour_(colour) {}

  std::string render(const Diagnostic& diagnostic) const {
    std::string text = located(diagnostic.location, "error", kRed, diagnostic.message);
    for (const auto& note : diagnostic.notes) {
      text += note.location.file ? located(note.location, "note", kCyan, note.text) : remark("note", note.text);
    }
    for (const std::string& help : diagnostic.helps) text += remark("help", help);
    return text;
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ == Colour::kOn ? fmt::format("{}{}\033[0m", style, text) : std::string(text);
  }

  std::string located(Location location, std::string_view label, std::string_view style, std::string_view text) const {
    return fmt::format("{} {} {}\n{}", paint(kBold, printable(sources_.describe(location)) + ":"),
                       paint(style, fmt::format("{}:", label)), paint(kBold, printable(text)),
                       location.file ? excerpt(location, style) : "");
  }

  std::string remark(std::string_view label, std::string_view text) const {
    std::string indented;
    for (const char c : printable(text)) indented += c == '\n' ? "\n          " : std::string(1, c);
    return fmt::format("      {} {} {}\n", paint(kBlue, "="), paint(kBold, fmt::format("{}:", label)), indented);
  }

  std::string excerpt(Location location, std::string_view style) const {
    const int number = sources_.line_column(location).line;
    const std::string_view line = sources_.line(location.file, number);
    const auto line_start = static_cast<std::size_t>(line.data() - sources_.text(location.file).data());
    const std::size_t at = std::min(location.offset - line_start, line.size());
    const std::size_t first = start_of_character(line, at - std::min(at, kContextBytes));
    const std::size_t last = start_of_character(line, std::min(line.size(), at + kContextBytes));

    const std::string before = (first > 0 ? "..." : "") + printable(line.substr(first, at - first));
    const std::string_view after = line.substr(at, last - at);
    const std::string marks(std::max<std::size_t>(count_characters(after.substr(0, location.length)), 1), '^');
    const std::string gutter = fmt::format("{:5} |", number);
    return fmt::format("{} {}{}{}\n{} {}{}\n", paint(kBlue, gutter), before, printable(after),
                       last < line.size() ? "..." : "", paint(kBlue, fmt::format("{:>{}}", "|", gutter.size())),
                       std::string(count_characters(before), ' '), paint(style, marks));
  }

  const Sources& sources_;
  Colour colour_;
};

}  // namespace

Diagnostic& Diagnostic::note(Location place, std::string text) {
  notes.push_back({place, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::note(std::string text) { return note({}, std::move(text)); }

Diagnostic& Diagnostic::help(std::string text) {
  helps.push_back(std::move(text));
  return *this;
}

Diagnostic& Diagnostics::error(Location location, std::string message) {
  return errors_.emplace_back(Diagnostic{.location = location, .message = std::move(message)});
}

std::string render(const Sources& sources, const Diagnostic& diagnostic, Colour colour) {
  return Renderer(sources, colour).render(diagnostic);
}

std::string render(const Sources& sources, const UserError& error, Colour colour) {
  return render(sources, Diagnostic{.location = error.location(), .message = error.what()}, colour);
}

std::string render(const Sources& sources, const Diagnostics& diagnostics, Colour colour) {
  std::vector<const Diagnostic*> errors;
  for (const Diagnostic& error : diagnostics.errors()) errors.push_back(&error);
  std::stable_sort(errors.begin(), errors.end(), [](const Diagnostic* a, const Diagnostic* b) {
    return std::tie(a->location.file, a->location.offset) < std::tie(b->location.file, b->location.offset);
  });

  std::string text;
  const std::size_t shown = std::min(errors.size(), kMaxErrorsShown);
  for (std::size_t i = 0; i < shown; ++i) text += (i > 0 ? "\n" : "") + render(sources, *errors[i], colour);
  if (shown < errors.size()) text += fmt::format("\nksc: stopped after {} errors\n", shown);
  return text;
}

}  // namespace ksc
