// A file as the formatter sees it: s-expressions with their comments and line breaks.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "syntax/sexpr.h"
#include "syntax/token.h"

namespace ksc::format {

// What parts a token from the one before it.
enum class Gap : std::uint8_t { kSpace, kLine, kBlankLine };

struct Comment {
  Gap gap;
  std::string_view text;

  bool ends_line() const { return text.starts_with(';'); }
};

// The rules by which a list is laid out.
enum class Shape : std::uint8_t {
  kLeaf,
  kFile,
  kCall,         // Also a type.
  kIf,           // A call whose branches start lines together.
  kDeclaration,  // It and the next three have a head, and then a body.
  kLet,
  kAssert,
  kLam,
  kBindings,
  kBinding,
  kSequence,  // Of parameters, or of the names in a pattern.
  kPhrase,    // A parameter, or a name in square brackets.
};

struct Node {
  Shape shape = Shape::kLeaf;
  std::string_view text;          // All of it, as written.
  std::vector<Comment> comments;  // Before it.
  Gap gap = Gap::kSpace;          // After those.
  bool may_start_line = true;     // If not, it does so only after a comment.
  std::vector<Node> items;
  std::size_t first_of_body = 0;
  std::vector<Comment> last_comments;  // After the items.

  // The layout measures these.
  std::size_t width = 0;       // Of its first line.
  std::size_t hang_width = 0;  // Up to the body of the `lam` that it ends in, or 0 if none starts on its first line.
  bool is_one_line = true;

  bool starts_line() const { return gap != Gap::kSpace; }
};

// Without the spaces that may end a comment.
std::string_view spelling(std::string_view text, Location token);

// Needs: the forms are well-formed declarations.
Node make_tree(std::string_view text, std::span<const syntax::SExpr> forms, std::span<const syntax::Token> tokens);

}  // namespace ksc::format
