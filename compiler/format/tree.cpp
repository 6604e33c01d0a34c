#include "format/tree.h"

#include <algorithm>

#include "support/locations.h"
#include "syntax/parse.h"
#include "syntax/roles.h"

namespace ksc::format {
namespace {

using syntax::Role;
using syntax::SExpr;

Shape shape_of(const SExpr& form, Role role) {
  if (!form.is_list()) return Shape::kLeaf;
  if (form.is(SExpr::Kind::kSquare)) return Shape::kPhrase;
  if (role == Role::kDeclaration) return Shape::kDeclaration;
  if (role == Role::kBindings) return Shape::kBindings;
  if (role == Role::kBinding) return Shape::kBinding;
  if (role != Role::kValue) {
    return syntax::has_type(form) ? Shape::kPhrase : role == Role::kBinder ? Shape::kSequence : Shape::kCall;
  }
  if (form.starts_with("let")) return Shape::kLet;
  if (form.starts_with("assert")) return Shape::kAssert;
  if (form.starts_with("if")) return Shape::kIf;
  return form.starts_with("lam") ? Shape::kLam : Shape::kCall;
}

// How many items always stand on the line of the bracket.
std::size_t count_joined(const SExpr& list, Shape shape) {
  switch (shape) {
    case Shape::kDeclaration: return list.starts_with("def") || list.starts_with("gdef") ? 3 : 2;
    case Shape::kPhrase: return list.is(SExpr::Kind::kSquare) ? 2 : 3;
    case Shape::kIf:
    case Shape::kLet:
    case Shape::kAssert:
    case Shape::kLam: return 2;
    case Shape::kLeaf:
    case Shape::kFile:
    case Shape::kCall:
    case Shape::kBindings:
    case Shape::kBinding:
    case Shape::kSequence: break;
  }
  return 1;
}

class TreeMaker {
 public:
  TreeMaker(std::string_view text, std::span<const syntax::Token> tokens) : text_(text), tokens_(tokens) {}

  Node file(std::span<const SExpr> forms) {
    Node file{.shape = Shape::kFile};
    for (const SExpr& form : forms) {
      Node& declaration = file.items.emplace_back(make(form, Role::kDeclaration, true));
      declaration.gap = std::max(declaration.gap, Gap::kLine);
    }
    file.last_comments = take_comments();
    return file;
  }

 private:
  Node make(const SExpr& form, Role role, bool may_start_line) {
    const Shape shape = shape_of(form, role);
    Node node{.shape = shape, .text = form.text, .comments = take_comments(), .may_start_line = may_start_line};
    node.gap = take_token();
    if (!may_start_line && node.comments.empty()) node.gap = Gap::kSpace;
    if (shape == Shape::kLeaf) return node;

    const std::size_t joined = count_joined(form, shape);
    node.first_of_body = form.starts_with("rule") ? 3 : std::max<std::size_t>(form.items.size(), 1) - 1;
    for (std::size_t k = 0; k < form.items.size(); ++k)
      node.items.push_back(make(form.items[k], syntax::role_of_item(form, role, k), k >= joined));
    node.last_comments = take_comments();
    take_token();
    return node;
  }

  std::vector<Comment> take_comments() {
    std::vector<Comment> comments;
    while (!tokens_.empty() && tokens_.front().kind == syntax::TokenKind::kComment) {
      const std::string_view text = spelling(text_, tokens_.front().location);
      comments.push_back({take_token(), text});
    }
    return comments;
  }

  // Gives the gap before it.
  Gap take_token() {
    const Location token = tokens_.front().location;
    const auto breaks = std::ranges::count(text_.substr(taken_, token.offset - taken_), '\n');
    tokens_ = tokens_.subspan(1);
    taken_ = end_of(token);
    return breaks == 0 ? Gap::kSpace : breaks == 1 ? Gap::kLine : Gap::kBlankLine;
  }

  std::string_view text_;
  std::span<const syntax::Token> tokens_;
  std::size_t taken_ = 0;
};

}  // namespace

std::string_view spelling(std::string_view text, Location token) {
  const std::string_view whole = text.substr(token.offset, token.length);
  return whole.substr(0, whole.find_last_not_of(" \t") + 1);
}

Node make_tree(std::string_view text, std::span<const syntax::SExpr> forms, std::span<const syntax::Token> tokens) {
  return TreeMaker(text, tokens).file(forms);
}

}  // namespace ksc::format
