#include "codegen/record_structs.h"

#include <algorithm>

#include "codegen/public_types.h"
#include "ir/leaves.h"

namespace ksc::codegen {
namespace {

using Kind = types::Type::Kind;

bool holds_record(types::Type type) { return type.is_record() || std::ranges::any_of(type.parts(), holds_record); }

// The structs that the functions of one namespace mention.
class Namespace {
 public:
  explicit Namespace(Context& context) : context_(context), types_(context) {}

  void add_export(const Export& exported) {
    taken_.insert(exported.entry.identifier);
    std::span<const ir::Type> stored = exported.params;
    for (std::size_t k = 0; const types::Parameter& parameter : exported.function.parameters) {
      const std::size_t count = ir::leaf_count(parameter.type);
      add(parameter.type, stored.first(count), parameter_role(exported.entry, k++));
      stored = stored.subspan(count);
    }
    add(exported.function.result, exported.results, Role::kResult);
  }

  void add_external(const std::string& identifier, types::Type argument, types::Type result) {
    taken_.insert(identifier);
    add_declared(argument, Role::kParameter);
    add_declared(result, Role::kResult);
  }

  const std::vector<RecordStruct>& structs() const { return types_.structs(); }

  // A function keeps its name, and then a record, before any other form of one.
  StructNames emit_aliases(Code& code) {
    StructNames names;
    for (const bool is_declared : {true, false}) {
      for (const RecordStruct& form : structs()) {
        if (form.has_declared_name != is_declared || names.contains(form.home)) continue;
        std::string& name = names[form.home] = form.name;
        while (!taken_.insert(name).second) name += '_';
        code.line("using {} = {};", name, form.qualified_name());
      }
    }
    return names;
  }

 private:
  // The owning form comes too, since that is how a caller keeps what it lends.
  void add(types::Type type, std::span<const ir::Type> stored, Role role) {
    if (!holds_record(type)) return;
    context_.include(context_.options.is_cuda ? "cuda" : "ks");
    for (const ir::Type leaf : stored) context_.include_scalar(leaf.scalar);
    for (const Role each : {role, Role::kResult}) types_.type(type, stored, each);
  }

  void add_declared(types::Type type, Role role) {
    if (!holds_record(type) || type.holds(Kind::kLinearMap) || type.holds(Kind::kVariable)) return;
    if (!type.holds(Kind::kLam)) return add(type, ir::leaf_types(type), role);
    for (const types::Type part : type.parts()) add_declared(part, role);
  }

  Context& context_;
  PublicTypes types_;
  std::set<std::string> taken_;
};

}  // namespace

RecordStructs define_record_structs(Context& context, const types::Program& program, std::span<const Export> exports) {
  Namespace of_exports(context);
  for (const Export& exported : exports) of_exports.add_export(exported);
  // A header has the bodies of all the program's `edef`s, called or not.
  Namespace of_externals(context);
  for (const types::Function& function : program.functions) {
    const auto* external = std::get_if<types::External>(&function.definition);
    if (external != nullptr && !function.built_in && !context.options.includes.empty())
      of_externals.add_external(external->identifier, function.argument, function.result);
  }
  for (const ir::External& external : context.module.externals) {
    if (!external.is_library) of_externals.add_external(external.identifier, external.argument, external.result);
  }

  RecordStructs result;
  Code& code = result.definitions;
  std::set<std::string> defined;
  for (const Namespace* each : {&of_exports, &of_externals}) {
    for (const RecordStruct& form : each->structs()) {
      if (!defined.insert(form.home).second) continue;
      code.add("");
      code.line("#ifndef KS_RECORD_{0}\n#define KS_RECORD_{0}", form.home);
      code.line("namespace ks::records::{} {{", form.home);
      code.append(form.definition);
      code.add("}  // namespace ks::records");
      code.add("#endif");
    }
  }
  if (!of_externals.structs().empty() && !context.options.includes.empty()) {
    code.add("");
    code.add("namespace ks::external {");
    of_externals.emit_aliases(code);
    code.add("}  // namespace ks::external");
  }
  result.names = of_exports.emit_aliases(result.aliases);
  return result;
}

}  // namespace ksc::codegen
