#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/spelling.h"
#include "syntax/literal.h"
#include "syntax/parse.h"

namespace ksc::syntax {
namespace {

using Kind = SExpr::Kind;
using MaybeForm = std::optional<Declaration::Form>;

std::optional<std::vector<Parameter>> parse_parameters(const SExpr& list, Diagnostics& diagnostics) {
  const bool several = list.is(Kind::kRound) && (list.items.empty() || list.items.front().is(Kind::kRound));
  std::vector<Parameter> parameters;
  for (const SExpr& item : several ? std::span(list.items) : std::span(&list, 1)) {
    auto parameter = parse_parameter(item, diagnostics);
    if (!parameter) return std::nullopt;
    parameters.push_back(std::move(*parameter));
  }
  return parameters;
}

std::optional<std::string> expect_string(const SExpr& form, std::string_view role, Diagnostics& diagnostics) {
  if (form.is(Kind::kString)) return parse_string(form, diagnostics);
  diagnostics.error(form.location, fmt::format("expected {} in double quotes, but found {}", role, quote(form)));
  return std::nullopt;
}

MaybeForm parse_def(std::span<const SExpr> items, Diagnostics& diagnostics) {
  auto name = parse_name(items[0], diagnostics);
  if (!name) return std::nullopt;
  if (items[0].is("lam")) {
    diagnostics.error(name->location, "`lam` starts a lambda, and cannot name a function");
    return std::nullopt;
  }
  auto parameters = parse_parameters(items[2], diagnostics);
  if (!parameters) return std::nullopt;
  return Def{std::move(*name), parse_type(items[1], diagnostics), std::move(*parameters),
             parse_expression(items[3], diagnostics)};
}

MaybeForm parse_edef(std::span<const SExpr> items, Diagnostics& diagnostics) {
  auto name = parse_name(items[0], diagnostics);
  if (!name) return std::nullopt;
  return Edef{std::move(*name), parse_type(items[1], diagnostics), parse_type(items[2], diagnostics)};
}

MaybeForm parse_gdef(std::span<const SExpr> items, Diagnostics& diagnostics) {
  const auto derivation = parse_identifier(items[0], "a derivation", diagnostics);
  auto name = parse_name(items[1], diagnostics);
  if (!derivation || !name) return MalformedDeclaration{};
  name->words.insert(name->words.begin(), *derivation);
  return Gdef{std::move(*name)};
}

MaybeForm parse_rule(std::span<const SExpr> items, Diagnostics& diagnostics) {
  expect_string(items[0], "the name of the rule", diagnostics);
  auto parameters = parse_parameters(items[1], diagnostics);
  if (!parameters) return std::nullopt;
  return Rule{std::move(*parameters), parse_expression(items[2], diagnostics), parse_expression(items[3], diagnostics)};
}

MaybeForm parse_deftype(std::span<const SExpr> items, Diagnostics& diagnostics) {
  if (is_type_word(items[0].text)) {
    diagnostics.error(items[0].location, fmt::format("{} already has a meaning in types", quote(items[0])));
    return std::nullopt;
  }
  const auto name = parse_identifier(items[0], "a type", diagnostics);
  if (!name) return std::nullopt;
  return Deftype{*name, parse_named_type(items[1], name->text, diagnostics)};
}

MaybeForm parse_import(std::span<const SExpr> items, Diagnostics& diagnostics) {
  auto path = expect_string(items[0], "a path", diagnostics);
  if (!path) return std::nullopt;
  return Import{std::move(*path)};
}

struct Keyword {
  std::string_view name;
  std::size_t item_count;
  std::string_view usage;
  MaybeForm (*parse)(std::span<const SExpr> items, Diagnostics& diagnostics);
};

constexpr std::array<Keyword, 6> kKeywords = {{
    {"def", 4, "(def NAME RESULT-TYPE (PARAMETERS) BODY)", parse_def},
    {"edef", 3, "(edef NAME RESULT-TYPE ARGUMENT-TYPE)", parse_edef},
    {"gdef", 2, "(gdef DERIVATION [NAME ARGUMENT-TYPE])", parse_gdef},
    {"rule", 4, "(rule \"NAME\" (PARAMETERS) LEFT RIGHT)", parse_rule},
    {"deftype", 2, "(deftype NAME TYPE)", parse_deftype},
    {"import", 1, "(import \"FILE.ks\")", parse_import},
}};

MaybeForm recognize(const SExpr& form, Diagnostics& diagnostics) {
  const std::string_view head = form.is(Kind::kRound) && !form.items.empty() ? form.items.front().text : "";
  for (const Keyword& keyword : kKeywords) {
    if (keyword.name != head) continue;
    if (!expect_items(form, keyword.item_count, keyword.usage, diagnostics)) return std::nullopt;
    return keyword.parse(std::span(form.items).subspan(1), diagnostics);
  }
  SpellingSuggester suggester(head);
  for (const Keyword& keyword : kKeywords) suggester.consider(keyword.name);
  diagnostics.error(form.location, fmt::format("expected a declaration, but found {}", quote(form)))
      .help(suggester.best() ? fmt::format("did you mean `{}`?", *suggester.best())
                             : "a declaration is a (def ...), edef, gdef, rule, deftype or import");
  return std::nullopt;
}

// What a malformed declaration was probably meant to declare.
Declaration::Form salvage(const SExpr& form) {
  if (form.items.size() < 2) return MalformedDeclaration{};
  const SExpr* name = &form.items[1];
  if (form.items.front().is("deftype") && !is_type_word(name->text)) return Deftype{{name->text, name->location}, {}};
  while (!name->items.empty()) name = &name->items.front();
  return MalformedDeclaration{name->text};
}

std::string_view trim_front(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The comment lines at the end of `before`, which is all the text before a declaration.
std::string comment_above(std::string_view before) {
  before = before.substr(0, before.find_last_not_of(" \t") + 1);
  std::vector<std::string_view> lines;
  while (before.ends_with('\n')) {
    before.remove_suffix(1);
    const std::size_t start = before.rfind('\n') + 1;
    const std::string_view line = trim_front(before.substr(start), " \t");
    if (!line.starts_with(';')) break;
    lines.push_back(trim_front(line, ";"));
    if (lines.back().starts_with(' ')) lines.back().remove_prefix(1);
    before = before.substr(0, start);
  }
  std::string comment;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line != lines.rbegin()) comment += '\n';
    comment += *line;
  }
  return comment;
}

}  // namespace

Declaration parse_declaration(const SExpr& form, std::string_view file_text, Diagnostics& diagnostics) {
  MaybeForm recognized = recognize(form, diagnostics);
  return {form.location, comment_above(file_text.substr(0, form.location.offset)),
          recognized ? std::move(*recognized) : salvage(form)};
}

}  // namespace ksc::syntax
