#include "editor/symbols.h"

#include <algorithm>
#include <filesystem>

#include "support/locations.h"
#include "syntax/literal.h"

namespace ksc::editor {
namespace {

namespace fs = std::filesystem;
using syntax::Role;

// A last word that is no derivation and follows none is a type, as in `[f Matrix]`.
std::string spell_function(const syntax::Name& name) {
  std::vector<types::Derivation> derivations;
  std::size_t base = 0;
  for (; base + 1 < name.words.size(); ++base) {
    const auto derivation = types::parse_derivation(name.words[base].text);
    if (!derivation) break;
    derivations.insert(derivations.begin(), *derivation);
  }
  return types::spell(name.words[base].text, derivations);
}

// Comments may stand between the parameters and the body.
std::uint32_t end_of_parameters(const Analysis& analysis, const syntax::Def& def) {
  const Location body = def.body->location;
  auto next = analysis.draft(body.file).first_token_from(body.offset);
  while (next[-1].kind == syntax::TokenKind::kComment) --next;
  return end_of(next[-1].location);
}

void add_symbols(const Analysis& analysis, const syntax::Declaration& declaration, bool is_built_in,
                 std::vector<Symbol>& symbols) {
  const Location whole = declaration.location;
  const auto add = [&](Kind kind, std::string name, Location location, Location header) {
    symbols.push_back({kind, std::move(name), location, whole, header, declaration.comment, is_built_in});
  };
  if (const auto* def = std::get_if<syntax::Def>(&declaration.form)) {
    add(Kind::kFunction, spell_function(def->name), def->name.location,
        {whole.file, whole.offset, end_of_parameters(analysis, *def) - whole.offset});
  } else if (const auto* edef = std::get_if<syntax::Edef>(&declaration.form)) {
    add(Kind::kFunction, spell_function(edef->name), edef->name.location, whole);
  } else if (const auto* deftype = std::get_if<syntax::Deftype>(&declaration.form)) {
    const auto& [name, type] = *deftype;
    add(type.fields.empty() ? Kind::kType : Kind::kRecord, std::string(name.text), name.location, whole);
    for (const syntax::Word& field : type.fields) {
      add(Kind::kField, "." + std::string(field.text), field.location, whole);
      symbols.back().record = name.text;
    }
  } else if (const auto* malformed = std::get_if<syntax::MalformedDeclaration>(&declaration.form)) {
    const std::string_view name = malformed->function;
    if (name.empty() || name.starts_with('(') || name.starts_with('[')) return;
    const auto offset = static_cast<std::uint32_t>(name.data() - analysis.sources().text(whole.file).data());
    const Location location{whole.file, offset, static_cast<std::uint32_t>(name.size())};
    add(Kind::kFunction, std::string(name), location, {whole.file, whole.offset, end_of(location) - whole.offset});
  }
}

bool can_stand_as(Kind kind, Role role) {
  if (role == Role::kType) return kind == Kind::kType || kind == Kind::kRecord;
  return role == Role::kNamePart || (role == Role::kFunction && kind != Kind::kType);
}

std::vector<Location> find_imported_file(const Analysis& analysis, const syntax::SExpr& path) {
  Diagnostics ignored;
  const std::string name = syntax::parse_string(path, ignored).value_or("");
  const Sources& sources = analysis.sources();
  for (const fs::path& folder :
       {fs::path(sources.path(analysis.file())).parent_path(), fs::path(syntax::kPreludeFolder)}) {
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (fs::path(sources.path(FileId(k))).lexically_normal() == (folder / name).lexically_normal())
        return {{FileId(k)}};
    }
  }
  return {};
}

}  // namespace

std::vector<Symbol> find_symbols(const Analysis& analysis) {
  std::vector<Symbol> symbols;
  for (const bool wants_built_in : {false, true}) {
    for (const syntax::File& file : *analysis.environment().files) {
      if (file.is_built_in() != wants_built_in) continue;
      for (const auto& declaration : file.declarations) add_symbols(analysis, declaration, wants_built_in, symbols);
    }
  }
  return symbols;
}

std::vector<Symbol> find_meanings(const Analysis& analysis, const Cursor& cursor) {
  if (!cursor.is_on_name()) return {};
  const Location name = cursor.function_name();
  std::vector<Symbol> all = find_symbols(analysis);
  // Where a name is declared, it means itself.
  if (const auto own = std::ranges::find(all, cursor.form->location, &Symbol::location); own != all.end())
    return {*own};

  const std::vector<types::Annotation> calls = analysis.annotations_at(name);
  const auto is_called = [&](const Symbol& symbol) {
    return std::ranges::any_of(calls, [&](const types::Annotation& call) {
      if (symbol.kind == Kind::kField && call.type.is(types::Type::Kind::kLam))
        return symbol.name == cursor.form->text && call.type.argument().name() == symbol.record;
      return call.callee && analysis.environment().program[call.callee].location == symbol.whole;
    });
  };
  const bool is_derivation = name != cursor.form->location && types::parse_derivation(cursor.form->text);
  std::erase_if(all, [&](const Symbol& symbol) {
    return is_derivation ? !is_called(symbol) || !symbol.name.starts_with('[')
                         : symbol.name != cursor.form->text || !can_stand_as(symbol.kind, cursor.role);
  });
  // A plain call that is of none of these is of a primitive, or of the constructor of a record.
  if (std::ranges::any_of(all, is_called) || (!calls.empty() && name == cursor.form->location))
    std::erase_if(all, [&](const Symbol& symbol) { return !is_called(symbol) && symbol.kind != Kind::kRecord; });
  return all;
}

std::vector<Location> find_definitions(const Analysis& analysis, const Cursor& cursor) {
  if (const Variable* variable = cursor.variable()) return {variable->name->location};
  if (cursor.form != nullptr && cursor.form->is(syntax::SExpr::Kind::kString) && cursor.lists.size() == 1 &&
      cursor.lists.front()->starts_with("import"))
    return find_imported_file(analysis, *cursor.form);
  std::vector<Location> places;
  for (const Symbol& symbol : find_meanings(analysis, cursor)) places.push_back(symbol.location);
  return places;
}

std::string spell_header(const Sources& sources, const Symbol& symbol) {
  const std::string_view text = sources.text(symbol.header.file).substr(symbol.header.offset, symbol.header.length);
  return std::string(text) + (symbol.header == symbol.whole ? "" : " ...)");
}

}  // namespace ksc::editor
