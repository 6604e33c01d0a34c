#include "lower/expressions.h"

#include <utility>

#include "ir/leaves.h"
#include "lower/primitives.h"
#include "support/overloaded.h"

namespace ksc::lower {
namespace {

// One expansion of one function's body.
class Activation {
 public:
  Activation(Builder& builder, const types::Program& program, const types::Function& function, bool is_silent,
             const LowerCall& lower_call)
      : builder_(builder),
        program_(program),
        lower_call_(lower_call),
        variables_(static_cast<std::size_t>(std::get<types::Defined>(function.definition).variable_count)),
        is_built_in_(function.built_in),
        is_silent_(is_silent) {}

  void bind(types::VariableId variable, Term value) { variables_[variable.index()] = std::move(value); }

  Term lower(types::ExprId id) {
    const types::Expr& expr = program_[id];
    const Location outer = builder_.origin.location;
    if (!is_built_in_) builder_.origin.location = expr.location;
    Term term = std::visit([&](const auto& form) { return lower(form, expr.type); }, expr.form);
    builder_.origin.location = outer;
    term.type = expr.type;
    return term;
  }

 private:
  Term lower(const types::Literal& literal, types::Type type) {
    const bool is_narrow = builder_.module().arithmetic.float_bits == 32;
    const Overloaded constant{
        [&](types::FloatLiteral number) { return Value::number(is_narrow ? number.narrow : number.wide); },
        [](std::int64_t integer) { return Value::integer(integer); },
        [](bool truth) { return Value::boolean(truth); },
        [](const std::string& text) { return Value::string(text); },
    };
    return {type, {std::visit(constant, literal.value)}};
  }

  Term lower(const types::Variable& variable, types::Type) { return variables_[variable.id.index()]; }

  Term lower(const types::MakeTuple& tuple, types::Type) {
    Terms parts;
    for (const types::ExprId part : tuple.parts) parts.push_back(lower(part));
    return Term::tuple(parts);
  }

  Term lower(const types::Let& let, types::Type) {
    for (const types::Binding& binding : let.bindings) {
      const Term value = lower(binding.value);
      Terms parts = binding.unpacks ? value.parts() : Terms{value};
      for (std::size_t k = 0; k < parts.size(); ++k) bind(binding.variables[k], std::move(parts[k]));
    }
    return lower(let.body);
  }

  Term lower(const types::If& choice, types::Type type) {
    return {type, builder_.branch(
                      lower(choice.condition).scalar(), [&] { return lower(choice.then).leaves; },
                      [&] { return lower(choice.otherwise).leaves; })};
  }

  Term lower(const types::Assert& assertion, types::Type) {
    builder_.check(lower(assertion.condition).scalar(), ir::Failure::kAssert);
    return lower(assertion.body);
  }

  Term lower(const types::Lambda& lambda, types::Type type) {
    return {type, {}, {[this, lambda](const Term& argument) {
              bind(lambda.parameter, argument);
              return lower(lambda.body);
            }}};
  }

  static Term lower(const types::Dummy&, types::Type type) {
    Term dummy{type};
    for (const ir::Type leaf : ir::leaf_types(type)) dummy.leaves.push_back(Value::zero(leaf));
    return dummy;
  }

  Term lower(const types::Call& call, types::Type) { return lower_call_(call.callee, lower(call.argument)); }

  Term lower(const types::PrimitiveCall& call, types::Type type) {
    // The part may hold a `lam`, which has no leaves.
    if (call.primitive == types::Primitive::kGet)
      return lower(call.argument).parts()[static_cast<std::size_t>(call.part)];
    if (call.primitive != types::Primitive::kCheckpoint)
      return {type, lower_primitive(builder_, call, lower(call.argument), type, is_silent_)};
    if (!is_silent_) return lower(call.argument);
    ir::Inst& checkpoint = builder_.enclose({.op = ir::Op::kCheckpoint}, {});
    const Values yields = builder_.add_region(checkpoint, {}, [&](ValueSpan) { return lower(call.argument).leaves; });
    return {type, builder_.finish(checkpoint, ir::types_of(yields))};
  }

  Builder& builder_;
  const types::Program& program_;
  const LowerCall& lower_call_;
  Terms variables_;
  bool is_built_in_;
  bool is_silent_;
};

}  // namespace

Term lower_body(Builder& builder, const types::Program& program, const types::Function& function, const Term& argument,
                bool is_silent, const LowerCall& lower_call) {
  Activation activation(builder, program, function, is_silent, lower_call);
  Terms parameters = function.parameters.size() == 1 ? Terms{argument} : argument.parts();
  for (std::size_t k = 0; k < parameters.size(); ++k) activation.bind(types::VariableId(k), std::move(parameters[k]));
  return activation.lower(std::get<types::Defined>(function.definition).body);
}

}  // namespace ksc::lower
