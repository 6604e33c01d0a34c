#include "syntax/token_check.h"

#include <fmt/core.h>

#include <utility>

#include "support/locations.h"
#include "support/utf8.h"
#include "syntax/size_limits.h"

namespace ksc::syntax {
namespace {

constexpr int kMaxFaults = 100;

char closer_of(char opener) { return opener == '(' ? ')' : ']'; }

}  // namespace

bool TokenCheck::accept(TokenKind kind, Location token) {
  if (kind == TokenKind::kOpen && starts_declaration(text_, token)) {
    if (!recovering_ && !at_top_level()) report_unclosed().note(token, "the next declaration starts here");
    open_brackets_.clear();
    declaration_end_ = {};
    recovering_ = false;
  }
  if (recovering_) return true;

  switch (kind) {
    case TokenKind::kOpen: open(token); break;
    case TokenKind::kClose: close(token); break;
    case TokenKind::kLeaf:
    case TokenKind::kComment: break;
    case TokenKind::kUnclosedComment:
      report({token.file, token.offset, 2}, "this comment is never closed")
          .help("comments nest, so each `#|` needs its `|#`");
      break;
    case TokenKind::kUnclosedString: report_unclosed_string(token); break;
    case TokenKind::kCurlyString:
      report(token, "a curly quote cannot start a string").help("use straight double quotes: \"...\"");
      break;
    case TokenKind::kStray: report_stray(token); break;
  }
  return faults_ < kMaxFaults && open_brackets_.size() <= kMaxBracketDepth;
}

void TokenCheck::finish() {
  if (!recovering_ && !at_top_level()) report_unclosed();
}

void TokenCheck::open(Location bracket) {
  open_brackets_.push_back(bracket);
  if (open_brackets_.size() > kMaxBracketDepth) {
    report(bracket, fmt::format("brackets nest more than {} deep", kMaxBracketDepth))
        .help("one `let` can hold a list of any number of bindings");
  }
}

void TokenCheck::close(Location bracket) {
  const char closer = text_[bracket.offset];
  if (at_top_level()) {
    Diagnostic& error = report(bracket, fmt::format("this `{}` closes nothing", closer));
    if (declaration_end_.file && declaration_end_.offset + 1 != bracket.offset) {
      error.note(declaration_end_, "the declaration already ends here");
    }
    return;
  }
  const Location opener = open_brackets_.back();
  if (const char expected = closer_of(text_[opener.offset]); closer != expected) {
    report(bracket, fmt::format("expected `{}`, but found `{}`", expected, closer))
        .note(opener, "this bracket is still open");
    return;
  }
  open_brackets_.pop_back();
  if (at_top_level() && starts_declaration(text_, opener)) declaration_end_ = bracket;
}

void TokenCheck::report_stray(Location character) {
  const char32_t code = first_character(text_.substr(character.offset)).value_or(Character{}).code;
  if (code <= ' ' || code > '~') {
    report(character, fmt::format("unexpected control character U+{:04X}", static_cast<unsigned>(code)));
    return;
  }
  Diagnostic& error = report(character, fmt::format("unexpected character `{}`", static_cast<char>(code)));
  if (code == '#') error.help("a comment starts with `;`, or stands between `#|` and `|#`");
  if (code == '{' || code == '}') error.help("the only brackets are ( ) and [ ]");
}

void TokenCheck::report_unclosed_string(Location string) {
  // A curly quote that was meant to end an earlier string leaves the line's last one open.
  const std::string_view up_to_end = text_.substr(0, end_of(string));
  const bool has_curly_quote = find_curly_quote(up_to_end.substr(up_to_end.rfind('\n') + 1)) != std::string_view::npos;
  report(string, "this string is never closed")
      .help(has_curly_quote ? "a curly quote cannot end a string; use straight double quotes: \"...\""
                            : "a string ends with `\"` on the line where it starts");
}

Diagnostic& TokenCheck::report_unclosed() {
  const Location innermost = open_brackets_.back();
  Diagnostic& error = report(innermost, fmt::format("this `{}` is never closed", text_[innermost.offset]));
  if (open_brackets_.size() > 1) {
    error.note(open_brackets_.front(), fmt::format("the declaration lacks {} closing brackets", open_brackets_.size()));
  }
  return error;
}

Diagnostic& TokenCheck::report(Location location, std::string message) {
  ++faults_;
  recovering_ = true;
  return diagnostics_.error(location, std::move(message));
}

// These words are reserved, so they never start a form inside a declaration.
bool starts_declaration(std::string_view text, Location bracket) {
  if (bracket.offset > 0 && text[bracket.offset - 1] != '\n') return false;
  const std::string_view rest = text.substr(bracket.offset);
  return rest.starts_with("(def ") || rest.starts_with("(edef ") || rest.starts_with("(rule ");
}

}  // namespace ksc::syntax
