// Errors as data, and their text for a terminal.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/source.h"

namespace ksc {

struct Diagnostic {
  // A fact that explains the error. It shows its source line if it has a location.
  struct Note {
    Location location;
    std::string text;
  };

  Location location;
  std::string message;
  std::vector<Note> notes;
  std::vector<std::string> helps;  // What the user might do.

  Diagnostic& note(Location place, std::string text);
  Diagnostic& note(std::string text);
  Diagnostic& help(std::string text);
};

// The errors of one compilation.
class Diagnostics {
 public:
  Diagnostic& error(Location location, std::string message);

  void add(Diagnostic error) { errors_.push_back(std::move(error)); }
  Diagnostic& last() { return errors_.back(); }

  bool empty() const { return errors_.empty(); }
  const std::deque<Diagnostic>& errors() const { return errors_; }

 private:
  std::deque<Diagnostic> errors_;
};

enum class Colour : bool { kOff, kOn };

// "FILE:LINE:COLUMN: error: ...", the source line with the place marked, then notes and help. An error with no
// location starts with "ksc: error: ". The text ends with a newline.
std::string render(const Sources& sources, const Diagnostic& diagnostic, Colour colour = Colour::kOff);
std::string render(const Sources& sources, const UserError& error, Colour colour = Colour::kOff);
// In the order of the source. A flood of errors is cut short.
std::string render(const Sources& sources, const Diagnostics& diagnostics, Colour colour = Colour::kOff);

}  // namespace ksc
