#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "syntax/literal.h"
#include "syntax/parse.h"

namespace ksc::syntax {
namespace {

using Kind = SExpr::Kind;
using Form = decltype(Expr::form);

class ExpressionParser {
 public:
  explicit ExpressionParser(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  ExprPtr parse(const SExpr& form) { return std::make_unique<Expr>(Expr{form.location, recognize(form)}); }

 private:
  Form recognize(const SExpr& form) {
    switch (form.kind) {
      case Kind::kName: return parse_word(form);
      case Kind::kNumber:
        if (auto number = parse_number(form, diagnostics_)) return std::move(*number);
        break;
      case Kind::kString:
        if (auto text = parse_string(form, diagnostics_)) return Literal{std::move(*text)};
        break;
      case Kind::kRound: return parse_list(form);
      case Kind::kSquare:
        diagnostics_.error(form.location, fmt::format("expected a value, but found {}", quote(form)))
            .help("square brackets name a function, which is called as in ([grad f] x); a Vec is (Vec_init 1.0 2.0)");
        break;
    }
    return Malformed{};
  }

  Form parse_word(const SExpr& word) {
    if (word.is("true") || word.is("false")) return Literal{word.is("true")};
    if (!parse_identifier(word, "a variable", diagnostics_)) return Malformed{};
    return Variable{word.text};
  }

  Form parse_list(const SExpr& form) {
    if (form.items.empty()) {
      diagnostics_.error(form.location, "expected a value, but found `()`").help("the empty tuple is (tuple)");
      return Malformed{};
    }
    const SExpr& head = form.items.front();
    if (head.is("tuple")) return Tuple{parse_tail(form)};
    if (head.is("let")) return parse_let(form);
    if (head.is("if")) return parse_if(form);
    if (head.is("assert")) return parse_assert(form);
    if (head.is("lam")) return parse_lambda(form);
    if (head.is("call")) return parse_application(form);
    if (head.is("$dummy")) return parse_dummy(form);
    return parse_call(form);
  }

  std::vector<ExprPtr> parse_tail(const SExpr& form) {
    std::vector<ExprPtr> expressions;
    expressions.reserve(form.items.size() - 1);
    for (const SExpr& item : std::span(form.items).subspan(1)) expressions.push_back(parse(item));
    return expressions;
  }

  Form parse_call(const SExpr& form) {
    const SExpr& head = form.items.front();
    if (!head.is(Kind::kName) && !head.is(Kind::kSquare)) {
      diagnostics_.error(form.location, fmt::format("a call starts with the name of a function, not {}", quote(head)))
          .help(form.items.size() == 1 ? "brackets always mean a call, so remove this pair"
                                       : "the function comes first, as in (add x 1.0); a tuple is (tuple a b)");
      return Malformed{};
    }
    auto callee = parse_name(head, diagnostics_);
    if (!callee) return Malformed{};
    return Call{std::move(*callee), parse_tail(form)};
  }

  // `(call f a b)` is read as `(call f (tuple a b))`.
  Form parse_application(const SExpr& form) {
    const SExpr& head = form.items.front();
    if (form.items.size() < 2) {
      diagnostics_.error(form.location, "`call` needs a `lam`").help("the form is (call LAM ARGUMENTS...)");
      return Malformed{};
    }
    std::vector<ExprPtr> operands = parse_tail(form);
    Call call{{head.location, {{head.text, head.location}}}};
    call.arguments.push_back(std::move(operands.front()));
    operands.erase(operands.begin());
    call.arguments.push_back(operands.size() == 1
                                 ? std::move(operands.front())
                                 : std::make_unique<Expr>(Expr{form.location, Tuple{std::move(operands)}}));
    return call;
  }

  Form parse_if(const SExpr& form) {
    if (!expect_items(form, 3, "(if CONDITION THEN ELSE)", diagnostics_)) return Malformed{};
    return If{parse(form.items[1]), parse(form.items[2]), parse(form.items[3])};
  }

  Form parse_assert(const SExpr& form) {
    if (!expect_items(form, 2, "(assert CONDITION VALUE)", diagnostics_)) return Malformed{};
    return Assert{parse(form.items[1]), parse(form.items[2])};
  }

  Form parse_dummy(const SExpr& form) {
    if (!expect_items(form, 1, "($dummy TYPE)", diagnostics_)) return Malformed{};
    return Dummy{parse_type(form.items[1], diagnostics_)};
  }

  Form parse_lambda(const SExpr& form) {
    if (!expect_items(form, 2, "(lam PATTERN BODY) or (lam (NAME : TYPE) BODY)", diagnostics_)) return Malformed{};
    const SExpr& list = form.items[1];
    if (!has_type(list)) {
      auto pattern = parse_pattern(list);
      if (!pattern) return Malformed{};
      return Lambda{std::move(*pattern), std::nullopt, parse(form.items[2])};
    }
    auto parameter = parse_parameter(list, diagnostics_);
    if (!parameter) return Malformed{};
    return Lambda{{parameter->name.location, parameter->name.text}, std::move(parameter->type), parse(form.items[2])};
  }

  std::optional<Pattern> parse_pattern(const SExpr& form) {
    if (!form.is(Kind::kRound)) {
      const auto name = parse_identifier(form, "a variable", diagnostics_);
      return name ? std::optional(Pattern{name->location, name->text}) : std::nullopt;
    }
    Pattern pattern{form.location};
    for (const SExpr& item : form.items) {
      if (has_type(item)) {
        diagnostics_.error(form.location, "a `lam` has one parameter, and the parts of a pattern have no types")
            .help("write (lam (x y) ...), or (lam (p : Tuple Float Float) (let ((x y) p) ...))");
        return std::nullopt;
      }
      auto part = parse_pattern(item);
      if (!part) return std::nullopt;
      pattern.parts.push_back(std::move(*part));
    }
    return pattern;
  }

  Form parse_let(const SExpr& form) {
    Let let;
    const SExpr* rest = &form;
    for (; rest->starts_with("let"); rest = &rest->items[2]) {
      if (!expect_items(*rest, 2, "(let (NAME VALUE) BODY) or (let ((NAME VALUE)...) BODY)", diagnostics_) ||
          !parse_bindings(rest->items[1], let.bindings)) {
        return Malformed{};
      }
    }
    let.body = parse(*rest);
    return let;
  }

  bool parse_bindings(const SExpr& list, std::vector<Binding>& bindings) {
    if (list.is(Kind::kRound) && !is_one_binding(list)) {
      return std::all_of(list.items.begin(), list.items.end(),
                         [&](const SExpr& item) { return parse_binding(item, bindings); });
    }
    if (!parse_binding(list, bindings)) return false;
    bindings.back().looks_like_two = list.items[0].items.size() == 2 && list.items[1].items.size() == 2;
    return true;
  }

  bool parse_binding(const SExpr& form, std::vector<Binding>& bindings) {
    if (!form.is(Kind::kRound) || form.items.size() != 2) {
      diagnostics_.error(form.location, fmt::format("expected a binding, but found {}", quote(form)))
          .help("a binding is (NAME VALUE) or ((NAME...) TUPLE), and has no type");
      return false;
    }
    const SExpr& pattern = form.items.front();
    Binding binding{.pattern = pattern.location, .unpacks = pattern.is(Kind::kRound)};
    for (const SExpr& item : binding.unpacks ? std::span(pattern.items) : std::span(&pattern, 1)) {
      if (item.is(Kind::kRound)) {
        diagnostics_.error(item.location, "the patterns of a `let` do not nest")
            .help("name this part, and unpack it in the next binding");
        return false;
      }
      const auto name = parse_identifier(item, "a variable", diagnostics_);
      if (!name) return false;
      binding.names.push_back(*name);
    }
    binding.value = parse(form.items.back());
    bindings.push_back(std::move(binding));
    return true;
  }

  Diagnostics& diagnostics_;
};

}  // namespace

// Both readings fit only `((a b) (f x))`, and a second item that starts with a pattern, as in `((a b) ((c d) x))`, is
// no expression.
bool is_one_binding(const SExpr& list) {
  if (list.items.empty()) return false;
  const SExpr& first = list.items.front();
  if (!first.is(Kind::kRound)) return true;
  // `tuple` is reserved, so this is no second binding, whatever the pattern looks like.
  if (list.items.size() == 2 && list.items.back().starts_with("tuple")) return true;
  if (list.items.size() != 2 || !std::all_of(first.items.begin(), first.items.end(), is_identifier)) return false;
  const SExpr& second = list.items.back();
  return second.items.empty() || !second.items.front().is(Kind::kRound);
}

// A colon among the first two items, even one that a missing space has made part of a name, shows a type.
bool has_type(const SExpr& parameter) {
  const std::span items = std::span(parameter.items).first(std::min<std::size_t>(parameter.items.size(), 2));
  return std::ranges::any_of(
      items, [](const SExpr& item) { return item.is(Kind::kName) && item.text.find(':') != std::string_view::npos; });
}

ExprPtr parse_expression(const SExpr& form, Diagnostics& diagnostics) {
  return ExpressionParser(diagnostics).parse(form);
}

}  // namespace ksc::syntax
