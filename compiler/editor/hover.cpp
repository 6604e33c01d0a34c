#include "editor/hover.h"

#include <fmt/core.h>

#include <algorithm>

#include "editor/symbols.h"
#include "support/locations.h"
#include "types/hints.h"

namespace ksc::editor {
namespace {

using syntax::Role;

// Of the types that a generic `def` is called at, and of a name's overloads.
constexpr std::size_t kMostShown = 8;

std::string as_code(std::string_view text) { return text.empty() ? "" : fmt::format("```knossos\n{}\n```\n", text); }

// The different types that were found at the place.
template <class Spell>
std::string list_types(const Analysis& analysis, Location location, std::string_view separator, const Spell& spell) {
  std::vector<types::Type> shown;
  std::string text;
  for (const types::Annotation& annotation : analysis.annotations_at(location)) {
    if (std::ranges::count(shown, annotation.type) > 0 || shown.size() == kMostShown) continue;
    text += fmt::format("{}{}", shown.empty() ? "" : separator, spell(annotation.type));
    shown.push_back(annotation.type);
  }
  return text;
}

std::string list_types(const Analysis& analysis, Location location) {
  return list_types(analysis, location, " or ", [](types::Type type) { return type.to_string(); });
}

std::string spell_signature(std::string_view name, types::Type argument, types::Type result) {
  return fmt::format("{} : {} -> {}", name, types::describe_operands(argument), result.to_string());
}

std::string describe_name(const Analysis& analysis, const Cursor& cursor) {
  const Location name = cursor.function_name();
  const std::string_view spelling = analysis.text().substr(name.offset, name.length);
  std::string text = as_code(list_types(analysis, name, "\n", [&](types::Type call) {
    return call.is(types::Type::Kind::kLam) ? spell_signature(spelling, call.argument(), call.result()) : "";
  }));
  const std::vector<Symbol> meanings = find_meanings(analysis, cursor);
  for (std::size_t k = 0; k < std::min(meanings.size(), kMostShown); ++k) {
    text += as_code(spell_header(analysis.sources(), meanings[k]));
    if (!meanings[k].comment.empty()) text += fmt::format("{}\n", meanings[k].comment);
  }
  const bool is_general = text.empty() || (meanings.empty() && types::find_generic_builtin(spelling) != nullptr);
  if (is_general && cursor.role != Role::kType) text += as_code(describe_primitive(cursor.form->text));
  return text;
}

}  // namespace

std::string describe(const Analysis& analysis, const Cursor& cursor) {
  if (cursor.form == nullptr) return "";
  if (const Variable* variable = cursor.variable()) {
    const std::string found = list_types(analysis, cursor.form->location);
    const std::string text =
        found.empty() ? describe(analysis, *variable) : fmt::format("{} : {}", cursor.form->text, found);
    return text == cursor.form->text ? "" : as_code(text);
  }
  if (cursor.role == Role::kValue || cursor.role == Role::kBinder)
    return as_code(list_types(analysis, cursor.form->location));
  if (!cursor.is_on_name()) return "";
  const std::string text = describe_name(analysis, cursor);
  // A keyword stands for its form.
  const bool may_be_keyword = text.empty() && cursor.role == Role::kFunction;
  return may_be_keyword ? as_code(list_types(analysis, cursor.lists.back()->location)) : text;
}

std::string describe(const Analysis& analysis, const Variable& variable) {
  if (const syntax::SExpr* parameter = variable.parameter) {
    const std::uint32_t start = variable.name->location.offset;
    return std::string(analysis.text().substr(start, end_of(parameter->items.back().location) - start));
  }
  const std::string found = list_types(analysis, variable.name->location);
  return fmt::format("{}{}{}", variable.name->text, found.empty() ? "" : " : ", found);
}

std::string describe_primitive(std::string_view name) {
  std::string text;
  const auto add = [&](const std::string& line) { text += (text.empty() ? "" : "\n") + line; };
  for (const auto& [argument, result] : types::builtin_signatures(name)) add(spell_signature(name, argument, result));
  if (const types::GenericBuiltin* generic = types::find_generic_builtin(name))
    add(fmt::format("{} takes {}", name, generic->usage));
  return text;
}

}  // namespace ksc::editor
