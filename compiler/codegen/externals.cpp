// Calls of the C++ that gives an `edef` its body. It sees the same types as a caller of an exported function.
#include "codegen/public_types.h"
#include "codegen/variables.h"
#include "ir/leaves.h"

namespace ksc::codegen {
namespace {

using namespace ir;

class ExternalEmitter {
 public:
  explicit ExternalEmitter(Variables& variables)
      : variables_(variables), context_(variables.context), code_(variables.code) {}

  void emit_call(const Inst& inst) {
    const External& external = context_.module.externals[static_cast<std::size_t>(inst.external)];
    context_.include(context_.options.is_cuda ? "cuda/detail/device/external" : "detail/external");
    ValueSpan operands = inst.operands;
    std::size_t lambdas = 0;
    const bool has_parts = external.argument.is_plain_tuple();
    Strings arguments = external_arguments(has_parts ? external.argument.parts() : std::span(&external.argument, 1),
                                           operands, lambdas, inst);
    const std::string whole = variables_.fresh_name();
    if (external.is_library) {
      const std::string name = external.name.substr(1);
      context_.prebuild("detail/linalg/" + name, "linalg::" + name, kFloat);
      code_.line("auto {} = linalg::{}({});", whole, name, join(arguments));
      return define_from_public(external.result, Role::kResult, whole, inst.results, inst);
    }
    context_.externals.insert(external.identifier);
    if (context_.options.is_cuda) arguments.emplace_back("queue().stream");
    const std::string call = fmt::format("ks::external::{}(x...)", external.identifier);
    arguments.insert(arguments.begin(), {variables_.where(inst), quote("`" + external.name + "` has no body"),
                                         fmt::format("[](const auto&... x) -> decltype({0}) {{ return {0}; }}", call)});
    code_.line("auto {} = call_external<{}>({});", whole, public_type(context_, external.result, Role::kResult),
               join(arguments));
    define_from_public(external.result, Role::kResult, whole, inst.results, inst);
  }

 private:
  // Of a value that C++ gave, as `whole`.
  void define_from_public(types::Type type, Role role, const std::string& whole, ValueSpan values, const Inst& inst) {
    for (std::size_t k = 0; const std::string& leaf : public_leaves(type, whole)) {
      const Value value = values[k++];
      variables_.own(value, from_public(context_, value.type(), role, leaf) +
                                (value.type().is_dense() ? "" : ".as_boxes(" + variables_.where(inst) + ")"));
    }
  }

  std::string as_public(types::Type type, Role role, ValueSpan values, const Inst& inst) {
    Strings leaves;
    for (const Value value : values) {
      const Type leaf = value.type();
      const bool is_copied = leaf.is_tensor() && (role == Role::kResult || !leaf.is_dense());
      const std::string copy = leaf.is_dense() ? "copy_of" : "Nested<" + context_.owner_type(leaf) + ">::of";
      leaves.push_back(is_copied ? fmt::format("{}({}, {})", copy, variables_.name(value), variables_.where(inst))
                                 : variables_.name(value));
    }
    return public_value(context_, type, role, leaves);
  }

  std::string emit_lambda(types::Type type, const Region& region, const Inst& inst) {
    const std::string lambda = variables_.fresh_name();
    const std::string argument = variables_.fresh_name();
    code_.line("const auto {} = [&]({} {}) {{", lambda, public_type(context_, type.argument(), Role::kParameter),
               argument);
    define_from_public(type.argument(), Role::kParameter, argument, region.params, inst);
    variables_.emit(region);
    code_.line("return {};", as_public(type.result(), Role::kResult, region.yields, inst));
    code_.add("};");
    return lambda;
  }

  std::string external_argument(types::Type type, ValueSpan& operands, std::size_t& lambdas, const Inst& inst) {
    if (type.is(types::Type::Kind::kLam)) return emit_lambda(type, inst.regions[lambdas++], inst);
    if (type.holds(types::Type::Kind::kLam))
      return "std::make_tuple(" + join(external_arguments(type.parts(), operands, lambdas, inst)) + ")";
    const ValueSpan own = operands.first(leaf_count(type));
    operands = operands.subspan(own.size());
    return as_public(type, Role::kParameter, own, inst);
  }

  Strings external_arguments(std::span<const types::Type> types, ValueSpan& operands, std::size_t& lambdas,
                             const Inst& inst) {
    Strings arguments;
    for (const types::Type type : types) arguments.push_back(external_argument(type, operands, lambdas, inst));
    return arguments;
  }

  Variables& variables_;
  Context& context_;
  Code& code_;
};

}  // namespace

void emit_external(Variables& variables, const Inst& inst) { ExternalEmitter(variables).emit_call(inst); }

}  // namespace ksc::codegen
