#include "editor/completion.h"

#include <ranges>
#include <set>

#include "editor/cursor.h"
#include "editor/hover.h"
#include "support/locations.h"

namespace ksc::editor {
namespace {

using syntax::Role;
using syntax::TokenKind;

bool is_in_comment_or_string(const Analysis& analysis, std::uint32_t offset) {
  const auto after = analysis.draft().first_token_from(offset);
  if (after == analysis.draft().tokens.begin() || offset > end_of(after[-1].location)) return false;
  const auto [kind, location] = after[-1];
  const char first = analysis.text()[location.offset];
  const bool has_no_end = first == ';' || kind == TokenKind::kUnclosedComment || kind == TokenKind::kUnclosedString;
  return has_no_end || (offset < end_of(location) && (kind == TokenKind::kComment || first == '"'));
}

class Completer {
 public:
  Completer(const Analysis& analysis, std::vector<Completion>& items) : analysis_(analysis), items_(items) {}

  void complete(const Cursor& cursor) {
    switch (cursor.role) {
      case Role::kKeyword: return add_keywords({"def", "deftype", "import", "edef", "gdef", "rule"});
      case Role::kValue:
        for (const Variable& variable : cursor.variables | std::views::reverse)
          add({std::string(variable.name->text), Kind::kVariable, describe(analysis_, variable)});
        return add_keywords({"true", "false"});
      case Role::kFunction:
        add_functions();
        return add_keywords({"let", "if", "lam", "tuple", "assert", "call", "$dummy"});
      case Role::kNamePart:
        for (const std::string_view word : types::kDerivationWords) add_keywords({word});
        add_functions();
        return add_types();
      case Role::kType: return add_types();
      case Role::kDeclaration:
      case Role::kBinder:
      case Role::kBinding:
      case Role::kBindings:
      case Role::kOther: return;
    }
  }

 private:
  void add(Completion item) {
    if (seen_.insert(item.name).second) items_.push_back(std::move(item));
  }

  void add_keywords(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) add({std::string(word), Kind::kKeyword});
  }

  void add(const Symbol& symbol) {
    add({symbol.name, symbol.kind, spell_header(analysis_.sources(), symbol), symbol.comment});
  }

  bool is_visible_type(std::string_view name) const { return analysis_.environment().user_types.is_declared(name); }

  void add_functions() {
    const types::Environment& environment = analysis_.environment();
    for (const Symbol& symbol : find_symbols(analysis_)) {
      const bool is_visible = symbol.kind == Kind::kField
                                  ? environment.user_types.has_field(symbol.name.substr(1))
                                  : environment.functions.knows(types::Scope::kUser, symbol.name);
      if (symbol.kind != Kind::kType && !symbol.name.starts_with('[') && (is_visible || !symbol.is_built_in))
        add(symbol);
    }
    for (const std::string_view name : environment.functions.names(types::Scope::kUser)) {
      if (!name.starts_with('[')) add({std::string(name), Kind::kFunction, describe_primitive(name)});
    }
  }

  void add_types() {
    for (const Symbol& symbol : find_symbols(analysis_)) {
      if ((symbol.kind == Kind::kType || symbol.kind == Kind::kRecord) && is_visible_type(symbol.name)) add(symbol);
    }
    for (const char* name : {"Float", "Integer", "Bool", "String", "Vec", "Tensor", "Tuple", "Record", "Lam"})
      add({name, Kind::kType});
  }

  const Analysis& analysis_;
  std::vector<Completion>& items_;
  std::set<std::string> seen_;
};

}  // namespace

Completions complete(const Analysis& analysis, std::uint32_t offset) {
  const Cursor cursor(analysis, offset);
  const std::uint32_t start = cursor.is_on_name() ? cursor.form->location.offset : offset;
  Completions completions{{analysis.file(), start, offset - start}};
  const bool is_in_number = cursor.form != nullptr && cursor.form->is(syntax::SExpr::Kind::kNumber);
  if (!is_in_number && !is_in_comment_or_string(analysis, offset))
    Completer(analysis, completions.items).complete(cursor);
  return completions;
}

}  // namespace ksc::editor
