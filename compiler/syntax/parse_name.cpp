// Names and parameters.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "syntax/parse.h"
#include "syntax/size_limits.h"

namespace ksc::syntax {
namespace {

using Kind = SExpr::Kind;

constexpr std::array<std::string_view, 17> kReservedWords = {"def",  "edef",  "rule",   "let",    "if",      "assert",
                                                             "call", "tuple", ":",      "$dummy", "Integer", "Float",
                                                             "Vec",  "Lam",   "String", "true",   "false"};

// Recovers from `(x: T)`, `(x :T)` and `(x:T)`, where the colon has become part of a name.
std::optional<Parameter> parse_crowded_parameter(const SExpr& form, const SExpr& crowded, Diagnostics& diagnostics) {
  diagnostics.error(crowded.location, fmt::format("the colon in {} is read as part of a name", quote(crowded)))
      .help("a parameter has a space on each side of its colon: (x : Float)");
  const SExpr& first = form.items.front();
  const std::string_view name = &first == &crowded ? first.text.substr(0, first.text.rfind(':')) : first.text;
  return Parameter{{name, first.location}, {}};
}

}  // namespace

bool is_identifier(const SExpr& form) {
  return form.is(Kind::kName) &&
         std::find(kReservedWords.begin(), kReservedWords.end(), form.text) == kReservedWords.end();
}

std::optional<Word> parse_identifier(const SExpr& form, std::string_view role, Diagnostics& diagnostics) {
  if (is_identifier(form)) return Word{form.text, form.location};
  diagnostics.error(form.location, form.is(Kind::kName)
                                       ? fmt::format("{} is a reserved word, and cannot name {}", quote(form), role)
                                       : fmt::format("expected the name of {}, but found {}", role, quote(form)));
  return std::nullopt;
}

std::optional<Name> parse_name(const SExpr& form, Diagnostics& diagnostics) {
  Name name{.location = form.location};
  for (const SExpr* rest = &form;; rest = &rest->items[1]) {
    const bool bracketed = rest->is(Kind::kSquare);
    if (bracketed && rest->items.size() != 2) {
      diagnostics.error(rest->location, fmt::format("a bracketed name has two items, unlike {}", quote(*rest)))
          .help("write [DERIVATION NAME] or [NAME TYPE], as in [fwd [grad f]] and [f (Vec Float)]");
      return std::nullopt;
    }
    const auto word = parse_identifier(bracketed ? rest->items[0] : *rest, "a function", diagnostics);
    if (!word) return std::nullopt;
    if (name.words.size() > kMaxDerivations) {
      diagnostics.error(form.location, fmt::format("a name has at most {} derivations", kMaxDerivations));
      return std::nullopt;
    }
    name.words.push_back(*word);
    if (!bracketed) return name;
    if (const SExpr& second = rest->items[1]; second.is(Kind::kRound) || is_scalar_type(second)) {
      name.type = parse_type(second, diagnostics);
      return name;
    }
  }
}

std::optional<Parameter> parse_parameter(const SExpr& form, Diagnostics& diagnostics) {
  const std::span items(form.items);
  if (form.is(Kind::kRound) && items.size() >= 3 && items[1].is(":")) {
    const auto name = parse_identifier(items[0], "a parameter", diagnostics);
    if (!name) return std::nullopt;
    return Parameter{*name, parse_bare_type(items.subspan(2), diagnostics)};
  }
  for (const SExpr& item : items.first(std::min<std::size_t>(items.size(), 2))) {
    if (item.is(Kind::kName) && !item.is(":") && item.text.find(':') != std::string_view::npos) {
      return parse_crowded_parameter(form, item, diagnostics);
    }
  }
  diagnostics.error(form.location, fmt::format("expected a parameter, but found {}", quote(form)))
      .help("a parameter is (x : Float), and a function with several has ((x : Float) (n : Integer))");
  return std::nullopt;
}

}  // namespace ksc::syntax
