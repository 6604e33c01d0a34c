#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/locations.h"
#include "syntax/literal.h"
#include "syntax/parse.h"
#include "syntax/size_limits.h"

namespace ksc::syntax {
namespace {

constexpr int kAnyCount = -1;

struct Constructor {
  std::string_view name;
  TypeExpr::Kind kind;
  int item_count;
  std::string_view example;
};

constexpr std::array<Constructor, 5> kConstructors = {{
    {"Vec", TypeExpr::Kind::kTensor, 1, "(Vec Float) or (Vec (Vec Float))"},
    {"Tensor", TypeExpr::Kind::kTensor, 2, "(Tensor 2 Float)"},
    {"Tuple", TypeExpr::Kind::kTuple, kAnyCount, "(Tuple Float Integer) or (Tuple)"},
    {"Lam", TypeExpr::Kind::kLam, 2, "(Lam Integer Float)"},
    {"LM", TypeExpr::Kind::kLinearMap, 2, "(LM Float Float)"},
}};

const Constructor* find_constructor(std::string_view name) {
  const auto* found = std::find_if(kConstructors.begin(), kConstructors.end(),
                                   [&](const Constructor& constructor) { return constructor.name == name; });
  return found == kConstructors.end() ? nullptr : found;
}

bool is_scalar_type_name(std::string_view name) {
  return name == "Integer" || name == "Float" || name == "Bool" || name == "String";
}

Location span_of(std::span<const SExpr> items) {
  const Location first = items.front().location;
  return {first.file, first.offset, end_of(items.back().location) - first.offset};
}

std::optional<int> parse_rank(const SExpr& form, Diagnostics& diagnostics) {
  if (form.is(SExpr::Kind::kNumber)) {
    const auto literal = parse_number(form, diagnostics);
    if (!literal) return std::nullopt;
    const auto* rank = std::get_if<std::int64_t>(&literal->value);
    if (rank != nullptr && *rank >= 1 && *rank <= kMaxRank) return static_cast<int>(*rank);
  }
  diagnostics.error(form.location,
                    fmt::format("a tensor's rank is a number from 1 to {}, not {}", kMaxRank, quote(form)));
  return std::nullopt;
}

TypeExpr parse_constructed(const Constructor& constructor, std::span<const SExpr> items, Diagnostics& diagnostics) {
  TypeExpr type{.kind = constructor.kind, .location = span_of(items), .rank = 1};
  items = items.subspan(1);
  if (constructor.item_count != kAnyCount && std::ssize(items) != constructor.item_count) {
    diagnostics
        .error(type.location, fmt::format("`{}` takes {}, but this one has {}", constructor.name,
                                          constructor.item_count == 1 ? "1 item" : "2 items", items.size()))
        .help(fmt::format("write it as in {}", constructor.example));
    return {};
  }
  if (constructor.name == "Tensor" && items.front().text.starts_with('\'')) {
    type.name = items.front().text;
    items = items.subspan(1);
  } else if (constructor.name == "Tensor") {
    const auto rank = parse_rank(items.front(), diagnostics);
    if (!rank) return {};
    type.rank = *rank;
    items = items.subspan(1);
  }
  for (const SExpr& item : items) type.parts.push_back(parse_type(item, diagnostics));
  return type;
}

}  // namespace

bool is_type_word(std::string_view name) { return is_scalar_type_name(name) || find_constructor(name) != nullptr; }

bool is_scalar_type(const SExpr& form) { return is_scalar_type_name(form.text); }

TypeExpr parse_type(const SExpr& form, Diagnostics& diagnostics) {
  if (form.is(SExpr::Kind::kRound) && !form.items.empty()) return parse_bare_type(form.items, diagnostics);
  if (const Constructor* constructor = find_constructor(form.text)) {
    diagnostics.error(form.location, fmt::format("{} needs brackets here", quote(form)))
        .help(fmt::format("write it as in {}", constructor->example));
    return {};
  }
  if (form.is(SExpr::Kind::kName)) return {.kind = TypeExpr::Kind::kName, .location = form.location, .name = form.text};
  Diagnostic& error = diagnostics.error(form.location, fmt::format("expected a type, but found {}", quote(form)));
  if (form.is(SExpr::Kind::kRound)) error.help("the type of the empty tuple is (Tuple)");
  return {};
}

// `Record` is no reserved word: by itself it is a name like any other.
TypeExpr parse_named_type(const SExpr& form, std::string_view name, Diagnostics& diagnostics) {
  if (!form.is(SExpr::Kind::kRound) || form.items.size() < 2 || !form.items.front().is("Record"))
    return parse_type(form, diagnostics);
  TypeExpr record{.kind = TypeExpr::Kind::kRecord, .location = form.location, .name = name};
  for (const SExpr& item : std::span(form.items).subspan(1)) {
    auto field = parse_parameter(item, diagnostics);
    if (!field) return {};
    if (const auto earlier = std::ranges::find(record.fields, field->name.text, &Word::text);
        earlier != record.fields.end()) {
      diagnostics.error(field->name.location, fmt::format("`{}` has two fields named `{}`", name, earlier->text))
          .note(earlier->location, "the other one is here");
      return {};
    }
    record.fields.push_back(field->name);
    record.parts.push_back(std::move(field->type));
  }
  return record;
}

TypeExpr parse_bare_type(std::span<const SExpr> items, Diagnostics& diagnostics) {
  if (const Constructor* constructor = find_constructor(items.front().text)) {
    return parse_constructed(*constructor, items, diagnostics);
  }
  if (items.size() == 1) return parse_type(items.front(), diagnostics);
  Diagnostic& error =
      diagnostics.error(span_of(items), fmt::format("no type starts with {} and goes on", quote(items.front())));
  if (items.front().is("Record")) {
    error.help("a record has a name of its own: (deftype Body (Record (mass : Float) (position : Vec Float)))");
  } else if (std::any_of(items.begin(), items.end(), [](const SExpr& item) { return item.is(":"); })) {
    error.help("a `def` gives its result type, then its parameters: (def f Float ((x : Float) (y : Float)) ...)");
  } else {
    error.help("types with parts are (Vec T), (Tensor RANK T) and (Tuple T...)");
  }
  return {};
}

}  // namespace ksc::syntax
