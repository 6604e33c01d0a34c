#include "types/check.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "syntax/load.h"
#include "types/check_body.h"
#include "types/cpp_names.h"
#include "types/declare.h"
#include "types/environment.h"
#include "types/instances.h"

namespace ksc::types {
namespace {

// Checks the prelude, or all of the user's files. Declarations come in any order, so it goes over them three times:
// for the types, for the functions' headers, and for all that uses those.
class ScopeChecker {
 public:
  ScopeChecker(Environment& environment, Scope scope, Diagnostics& diagnostics)
      : resolver_(environment, scope, diagnostics), environment_(environment), diagnostics_(diagnostics) {}

  void check(std::span<const syntax::File> files) {
    std::vector<Item> items;
    for (const syntax::File& file : files) {
      if (file.is_built_in() != (resolver_.scope() == Scope::kPrelude)) continue;
      for (const auto& declaration : file.declarations)
        items.push_back({&declaration, file.origin == syntax::Origin::kGiven});
    }

    for (const Item& item : items) {
      if (const auto* deftype = std::get_if<syntax::Deftype>(&item.declaration->form))
        resolver_.types().declare(*deftype, diagnostics_);
    }
    if (resolver_.scope() == Scope::kUser) borrow_library_types(files);
    resolver_.types().resolve_declared(diagnostics_);

    std::vector<Header*> headers;
    for (Item& item : items) {
      if (read_header(item)) headers.push_back(&item.header);
    }
    declare_functions(resolver_, headers);
    for (const Item& item : items) {
      const auto* deftype = std::get_if<syntax::Deftype>(&item.declaration->form);
      if (deftype == nullptr || deftype->type.fields.empty()) continue;
      const Type record =
          resolver_.types().resolve({.kind = syntax::TypeExpr::Kind::kName, .name = deftype->name.text}, diagnostics_);
      if (record.is_record() && !is_faulty(record)) {
        declare_constructor(resolver_, record);
      } else {
        environment_.faulty_names.emplace(deftype->name.text);
      }
    }

    for (const Item& item : items) check_uses(item);
  }

 private:
  struct Item {
    const syntax::Declaration* declaration;
    bool is_exported;
    Header header;
  };

  void borrow_library_types(std::span<const syntax::File> files) {
    for (const syntax::File& file : files) {
      for (const auto& declaration : file.declarations) {
        const auto* deftype = std::get_if<syntax::Deftype>(&declaration.form);
        if (deftype != nullptr && file.origin == syntax::Origin::kLibrary)
          environment_.user_types.borrow(deftype->name.text, environment_.prelude_types);
      }
    }
  }

  std::vector<Parameter> resolve_parameters(std::span<const syntax::Parameter> written) {
    std::vector<Parameter> parameters;
    for (const auto& [name, type] : written) {
      parameters.push_back({std::string(name.text), resolver_.types().resolve_data(type, "a parameter", diagnostics_)});
    }
    return parameters;
  }

  // Whether the item declares a function, and its header is sound.
  bool read_header(Item& item) {
    Header& header = item.header;
    header.declaration = item.declaration;
    TypeNames& types = resolver_.types();
    if (const auto* def = std::get_if<syntax::Def>(&item.declaration->form)) {
      for (const auto& [name, type] : def->parameters)
        header.parameters.push_back({std::string(name.text), types.resolve_generic(type, diagnostics_)});
      header.result = forbid_lam(types.resolve_generic(def->result, diagnostics_), def->result.location,
                                 "the result of a function", diagnostics_);
      return read_name(def->name, header);
    }
    if (const auto* edef = std::get_if<syntax::Edef>(&item.declaration->form)) {
      const Type result = types.resolve(edef->result, diagnostics_);
      const Type argument = types.resolve(edef->argument, diagnostics_);
      if (result.holds(Type::Kind::kLinearMap) || argument.holds(Type::Kind::kLinearMap)) return false;
      header.parameters = parameters_of(argument);
      header.result = forbid_lam(result, edef->result.location, "the result of a function", diagnostics_);
      return read_name(edef->name, header);
    }
    if (const auto* malformed = std::get_if<syntax::MalformedDeclaration>(&item.declaration->form)) {
      environment_.faulty_names.emplace(malformed->function);
    }
    return false;
  }

  bool read_name(const syntax::Name& written, Header& header) {
    auto name = resolver_.interpret(written);
    if (name && !is_faulty(header.signature().argument) && !is_faulty(header.result)) {
      header.name = std::move(*name);
      return true;
    }
    for (const syntax::Word& word : written.words) environment_.faulty_names.emplace(word.text);
    return false;
  }

  void check_uses(const Item& item) {
    const auto& form = item.declaration->form;
    if (const auto* def = std::get_if<syntax::Def>(&form)) check_def(*def, item);
    if (const auto* gdef = std::get_if<syntax::Gdef>(&form)) check_gdef(*gdef, item);
    if (const auto* rule = std::get_if<syntax::Rule>(&form)) check_rule(*rule, item.declaration->location);
  }

  void check_def(const syntax::Def& def, const Item& item) {
    const Header& header = item.header;
    if (header.is_generic()) return;
    const std::string name =
        header.name.base.empty() ? std::string(def.name.words.back().text) : header.name.spelling();
    const Defined body = types::check_def(resolver_, def, name, header.parameters, header.result);
    if (!header.function) return;
    environment_.program.functions[header.function.index()].definition = body;
    if (item.is_exported) environment_.exports.push_back({header.base, header.name.derivations});
  }

  void check_gdef(const syntax::Gdef& gdef, const Item& item) {
    const auto name = resolver_.interpret(gdef.name);
    if (!name) return;
    if (!name->base_argument || name->derivations.empty()) {
      diagnostics_.error(gdef.name.location, fmt::format("a `gdef` must spell the argument type of `{}`", name->base))
          .help("the form is (gdef DERIVATION [NAME TYPE]), and a call needs no `gdef`");
      return;
    }
    const FunctionId base = resolver_.find_base(*name, *name->base_argument);
    // A `gdef` alone needs nothing, not even that its function can be derived.
    if (name->base_argument->holds(Type::Kind::kLam)) return;
    if (resolver_.derive(base, name->derivations, item.declaration->location) && item.is_exported) {
      environment_.exports.push_back({base, name->derivations});
    }
  }

  // The optimiser has no use for rules, so they are only checked.
  void check_rule(const syntax::Rule& rule, Location location) {
    const std::vector<Parameter> parameters = resolve_parameters(rule.parameters);
    const Type left = environment_.program[check_body(resolver_, parameters, *rule.left).body].type;
    const Type right = environment_.program[check_body(resolver_, parameters, *rule.right).body].type;
    if (!conflict(left, right)) return;
    diagnostics_
        .error(location, fmt::format("the sides of this rule have different types: {} and {}", left.to_string(),
                                     right.to_string()))
        .note(rule.left->location, fmt::format("this is {}", left.to_string()))
        .note(rule.right->location, fmt::format("this is {}", right.to_string()));
  }

  Resolver resolver_;
  Environment& environment_;
  Diagnostics& diagnostics_;
};

// Two `edef`s must not share a body by accident.
void check_external_identifiers(const Program& program, Diagnostics& diagnostics) {
  CppNamespace externals(CppNamespace::Contents::kExternals);
  for (const Function& function : program.functions) {
    const auto* external = std::get_if<External>(&function.definition);
    if (external != nullptr && !function.built_in) externals.claim(external->identifier, function, diagnostics);
  }
}

void check_scopes(Environment& environment, Diagnostics& diagnostics) {
  for (const Scope scope : {Scope::kPrelude, Scope::kUser})
    ScopeChecker(environment, scope, diagnostics).check(*environment.files);
  check_external_identifiers(environment.program, diagnostics);
  complete_functions(environment, diagnostics);
}

std::optional<Module> check_inputs(std::span<const syntax::Input> inputs, Sources& sources, Diagnostics& diagnostics,
                                   syntax::Imports* imports, bool has_headers) {
  const std::size_t earlier_errors = diagnostics.errors().size();
  auto files = syntax::load(inputs, sources, diagnostics, imports);
  if (!files) return std::nullopt;
  std::optional<Module> module =
      check_loaded(std::make_shared<std::vector<syntax::File>>(std::move(*files)), diagnostics, has_headers);
  if (diagnostics.errors().size() > earlier_errors) return std::nullopt;
  return module;
}

}  // namespace

Module::Module(std::unique_ptr<Environment> environment) : environment_(std::move(environment)) {}
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

const Program& Module::program() const { return environment_->program; }

std::optional<Module> check_loaded(std::shared_ptr<const std::vector<syntax::File>> files, Diagnostics& diagnostics,
                                   bool has_headers) {
  const std::size_t earlier_errors = diagnostics.errors().size();
  auto environment = std::make_unique<Environment>();
  environment->files = std::move(files);
  environment->has_headers = has_headers;
  check_scopes(*environment, diagnostics);
  if (diagnostics.errors().size() > earlier_errors) return std::nullopt;
  return Module(std::move(environment));
}

Module check_drafts(std::vector<syntax::File> files, Diagnostics& diagnostics) {
  auto environment = std::make_unique<Environment>();
  environment->files = std::make_shared<std::vector<syntax::File>>(std::move(files));
  environment->annotations.emplace();
  check_scopes(*environment, diagnostics);
  return Module(std::move(environment));
}

std::optional<Module> check_files(std::span<const std::string> paths, Sources& sources, Diagnostics& diagnostics,
                                  bool has_headers) {
  std::vector<syntax::Input> inputs;
  for (const std::string& path : paths) inputs.push_back({path, std::nullopt});
  return check_inputs(inputs, sources, diagnostics, nullptr, has_headers);
}

std::optional<Module> check_text(std::string text, Sources& sources, Diagnostics& diagnostics, std::string path,
                                 syntax::Imports* imports, bool has_headers) {
  const syntax::Input input{std::move(path), std::move(text)};
  return check_inputs({&input, 1}, sources, diagnostics, imports, has_headers);
}

}  // namespace ksc::types
