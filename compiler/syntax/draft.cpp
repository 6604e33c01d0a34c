#include "syntax/draft.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/locations.h"
#include "syntax/read.h"
#include "syntax/size_limits.h"
#include "syntax/token_check.h"

namespace ksc::syntax {
namespace {

// Makes the forms of the tokens from one declaration's start to the next. Where closing brackets are missing, the
// indentation shows where they belong.
class Nester {
 public:
  Nester(std::string_view text, std::vector<SExpr>& forms) : text_(text), forms_(forms) {}

  void nest(std::span<const Token> tokens, std::uint32_t end) {
    missing_ = std::ranges::count(tokens, TokenKind::kOpen, &Token::kind) -
               std::ranges::count(tokens, TokenKind::kClose, &Token::kind);
    for (const auto [kind, location] : tokens) {
      const bool starts_line = advance_to(location.offset);
      if (kind == TokenKind::kClose) {
        if (!open_.empty()) close(location.offset + 1);
      } else if (kind == TokenKind::kOpen || kind == TokenKind::kLeaf) {
        if (starts_line) close_lists_left_by_line(location.offset);
        if (kind == TokenKind::kLeaf) add(SExpr::at(location, text_));
        if (kind == TokenKind::kOpen && open_.size() < kMaxBracketDepth)
          open_.push_back({SExpr::at(location, text_), location.offset - line_start_, indent_});
      }
    }
    while (!open_.empty()) close(end);
  }

 private:
  struct Open {
    SExpr list;
    std::size_t column;
    std::size_t indent;  // Of its line.
  };

  // Says whether the token there is the first of its line.
  bool advance_to(std::size_t offset) {
    const std::size_t start = std::exchange(offset_, offset);
    const std::size_t line_end = text_.substr(start, offset - start).rfind('\n');
    if (line_end == std::string_view::npos) return false;
    line_start_ = start + line_end + 1;
    indent_ = offset - line_start_;
    return true;
  }

  // A line is outside a list that it stands right under, and outside one whose own line is indented as far.
  void close_lists_left_by_line(std::uint32_t end) {
    const auto is_left = [&](const Open& open) { return open.column == indent_ || open.indent >= indent_; };
    const auto most = std::clamp<std::ptrdiff_t>(missing_, 0, std::min(std::ssize(open_), kMostClosedAtOnce));
    for (auto count = open_.end() - std::find_if(open_.end() - most, open_.end(), is_left); count > 0; --count) {
      close(end);
      --missing_;
    }
  }

  void close(std::uint32_t end) {
    SExpr list = std::move(open_.back().list);
    open_.pop_back();
    list.location.length = end - list.location.offset;
    list.text = text_.substr(list.location.offset, list.location.length);
    add(std::move(list));
  }

  void add(SExpr form) { (open_.empty() ? forms_ : open_.back().list.items).push_back(std::move(form)); }

  // It keeps the search linear in a file of nothing but opening brackets.
  static constexpr std::ptrdiff_t kMostClosedAtOnce = 100;

  std::string_view text_;
  std::vector<SExpr>& forms_;
  std::vector<Open> open_;
  std::ptrdiff_t missing_ = 0;
  std::size_t offset_ = 0;
  std::size_t line_start_ = 0;
  std::size_t indent_ = 0;
};

std::vector<Diagnostic> find_faults(std::string_view text, std::span<const Token> tokens) {
  Diagnostics faults;
  TokenCheck check(text, faults);
  if (std::ranges::all_of(tokens, [&](Token token) { return check.accept(token.kind, token.location); }))
    check.finish();
  return {faults.errors().begin(), faults.errors().end()};
}

}  // namespace

std::vector<Token>::const_iterator Draft::first_token_from(std::uint32_t offset) const {
  return std::ranges::lower_bound(tokens, offset, {}, [](Token token) { return token.location.offset; });
}

Draft read_draft(const Sources& sources, FileId file) {
  const std::string_view text = sources.text(file);
  Draft draft{.tokens = tokenize(sources, file)};
  draft.faults = find_faults(text, draft.tokens);

  Nester nester(text, draft.forms);
  const auto starts_next = [&](Token token) { return starts_declaration(text, token.location); };
  for (auto first = draft.tokens.begin(); first != draft.tokens.end();) {
    const auto next = std::find_if(first + 1, draft.tokens.end(), starts_next);
    const auto end = next == draft.tokens.end() ? static_cast<std::uint32_t>(text.size()) : next->location.offset;
    const Location whole{file, first->location.offset, end - first->location.offset};
    nester.nest({first, next}, end);
    if (std::ranges::any_of(draft.faults, [&](const Diagnostic& fault) { return contains(whole, fault.location); }))
      draft.guesses.push_back(whole);
    first = next;
  }
  return draft;
}

}  // namespace ksc::syntax
