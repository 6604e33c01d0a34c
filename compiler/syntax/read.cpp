#include "syntax/read.h"

#include <SExprLexer.h>
#include <SExprParser.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "support/utf8.h"
#include "syntax/token_check.h"

namespace ksc::syntax {
namespace {

using ksc_grammar::SExprLexer;
using ksc_grammar::SExprParser;
using Tokens = std::vector<std::unique_ptr<antlr4::Token>>;

constexpr std::size_t kUsualItemCount = 3;

// Gives the lexer characters but counts in bytes, so that a token's range is a Location and the text is not copied.
class Utf8Stream final : public antlr4::CharStream {
 public:
  explicit Utf8Stream(std::string_view text) : text_(text) {}

  // A shortcut for the commonest spaces, each run of which would cost the lexer as much as a token.
  void skip_blanks() { at_ = std::min(text_.find_first_not_of(" \n", at_), text_.size()); }

  void consume() override { at_ += next().bytes; }
  // A lexer with no predicates only ever asks for the next character.
  std::size_t LA(ssize_t /*ahead*/) override { return at_ < text_.size() ? next().code : antlr4::IntStream::EOF; }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  std::size_t index() override { return at_; }
  void seek(std::size_t index) override { at_ = index; }
  std::size_t size() override { return text_.size(); }
  std::string getSourceName() const override { return {}; }
  std::string getText(const antlr4::misc::Interval& range) override {
    return std::string(text_.substr(static_cast<std::size_t>(range.a), range.length()));
  }
  std::string toString() const override { return std::string(text_); }

 private:
  Character next() const {
    if (const auto byte = static_cast<unsigned char>(text_[at_]); byte < 0x80) return {byte, 1};
    return first_character(text_.substr(at_)).value_or(Character{U'\uFFFD', 1});
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

TokenKind kind_of(const antlr4::Token& token) {
  switch (token.getType()) {
    case SExprLexer::OPEN_ROUND:
    case SExprLexer::OPEN_SQUARE: return TokenKind::kOpen;
    case SExprLexer::CLOSE_ROUND:
    case SExprLexer::CLOSE_SQUARE: return TokenKind::kClose;
    case SExprLexer::ATOM:
    case SExprLexer::STRING: return TokenKind::kLeaf;
    case SExprLexer::LINE_COMMENT:
    case SExprLexer::OPEN_COMMENT: return TokenKind::kComment;
    case SExprLexer::UNCLOSED_STRING: return TokenKind::kUnclosedString;
    case SExprLexer::CURLY_STRING: return TokenKind::kCurlyString;
    default: return TokenKind::kStray;
  }
}

Location locate(FileId file, const antlr4::Token& first, const antlr4::Token& last) {
  return {file, static_cast<std::uint32_t>(first.getStartIndex()),
          static_cast<std::uint32_t>(last.getStopIndex() + 1 - first.getStartIndex())};
}

// Passes each token to `accept`, with the lexer's own, for as long as that gives true. Says whether it reached the end.
template <class Accept>
bool lex(std::string_view text, FileId file, const Accept& accept) {
  Utf8Stream stream(text);
  SExprLexer lexer(&stream);
  for (auto lexed = lexer.nextToken(); lexed->getType() != antlr4::Token::EOF; lexed = lexer.nextToken()) {
    Token token{kind_of(*lexed), locate(file, *lexed, *lexed)};
    for (int depth = lexed->getType() == SExprLexer::OPEN_COMMENT ? 1 : 0; depth > 0;) {
      const std::size_t inner = lexer.nextToken()->getType();
      token.location.length = static_cast<std::uint32_t>(stream.index()) - token.location.offset;
      if (inner == antlr4::Token::EOF) token.kind = TokenKind::kUnclosedComment;
      depth = inner == antlr4::Token::EOF ? 0 : depth + (inner == SExprLexer::OPEN_COMMENT ? 1 : -1);
    }
    stream.skip_blanks();
    if (!accept(token, std::move(lexed))) return false;
  }
  return true;
}

class Reader {
 public:
  Reader(const Sources& sources, FileId file) : file_(file), text_(sources.text(file)) {
    parser_.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
    parser_.setBuildParseTree(false);
  }

  // The parser recurses and cannot explain a fault, so it sees only tokens that have passed the check. It takes one
  // top-level expression at a time, which keeps its large tokens and trees out of memory.
  std::optional<std::vector<SExpr>> read(Diagnostics& diagnostics) {
    TokenCheck check(text_, diagnostics);
    std::vector<SExpr> expressions;
    Tokens pending;
    const auto accept = [&](Token token, std::unique_ptr<antlr4::Token> lexed) {
      if (!check.accept(token.kind, token.location)) return false;
      if (!check.passed() || token.kind == TokenKind::kComment) return true;
      pending.push_back(std::move(lexed));
      if (check.at_top_level()) expressions.push_back(parse(std::exchange(pending, {})));
      return true;
    };
    if (lex(text_, file_, accept)) check.finish();
    if (!check.passed()) return std::nullopt;
    return expressions;
  }

 private:
  SExpr spanning(const antlr4::Token& first, const antlr4::Token& last) const {
    return SExpr::at(locate(file_, first, last), text_);
  }

  SExpr parse(Tokens tokens) {
    if (tokens.size() == 1) return spanning(*tokens.front(), *tokens.front());
    antlr4::ListTokenSource source(std::move(tokens));
    antlr4::CommonTokenStream stream(&source);
    parser_.setTokenStream(&stream);
    SExpr expression = convert(*parser_.list(), stream);
    parser_.setTokenStream(nullptr);
    return expression;
  }

  // The leaves of a list are the tokens that none of its inner lists covers.
  SExpr convert(const SExprParser::ListContext& list, const antlr4::TokenStream& tokens) const {
    SExpr expression = spanning(*list.start, *list.stop);
    expression.items.reserve(kUsualItemCount);
    auto inner = list.lists.begin();
    for (std::size_t at = list.start->getTokenIndex() + 1; at < list.stop->getTokenIndex(); ++at) {
      const antlr4::Token* token = tokens.get(at);
      if (inner != list.lists.end() && (*inner)->start == token) {
        expression.items.push_back(convert(**inner, tokens));
        at = (*inner++)->stop->getTokenIndex();
      } else {
        expression.items.push_back(spanning(*token, *token));
      }
    }
    return expression;
  }

  FileId file_;
  std::string_view text_;
  SExprParser parser_{nullptr};
};

}  // namespace

std::optional<std::vector<SExpr>> read(const Sources& sources, FileId file, Diagnostics& diagnostics) {
  return Reader(sources, file).read(diagnostics);
}

std::vector<Token> tokenize(const Sources& sources, FileId file) {
  std::vector<Token> tokens;
  lex(sources.text(file), file, [&](Token token, std::unique_ptr<antlr4::Token>) {
    tokens.push_back(token);
    return true;
  });
  return tokens;
}

}  // namespace ksc::syntax
