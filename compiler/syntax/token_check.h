#pragma once

#include <string_view>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/token.h"

namespace ksc::syntax {

// Whether the bracket is one that no earlier fault can have left inside another declaration.
bool starts_declaration(std::string_view text, Location bracket);

// Reports faulty tokens and brackets that do not pair up, as the tokens of a file go by. One fault upsets the brackets
// after it, so the check is silent from there until the next line that starts a declaration.
class TokenCheck {
 public:
  TokenCheck(std::string_view text, Diagnostics& diagnostics) : text_(text), diagnostics_(diagnostics) {}

  // False if reading on is pointless.
  bool accept(TokenKind kind, Location token);
  void finish();

  bool passed() const { return faults_ == 0; }
  bool at_top_level() const { return open_brackets_.empty(); }

 private:
  void open(Location bracket);
  void close(Location bracket);
  void report_stray(Location character);
  void report_unclosed_string(Location string);
  Diagnostic& report_unclosed();
  Diagnostic& report(Location location, std::string message);

  std::string_view text_;
  Diagnostics& diagnostics_;
  std::vector<Location> open_brackets_;
  Location declaration_end_;  // The bracket that closed the latest declaration, if it is closed.
  int faults_ = 0;
  bool recovering_ = false;
};

}  // namespace ksc::syntax
