#include "types/function_builder.h"

#include <utility>

#include "support/error.h"

namespace ksc::types {

ExprId add_expr(Program& program, Expr expr) {
  program.exprs.push_back(std::move(expr));
  return ExprId(program.exprs.size() - 1);
}

ExprId add_tuple(Program& program, Location location, std::vector<ExprId> parts) {
  std::vector<Type> types;
  types.reserve(parts.size());
  for (const ExprId part : parts) types.push_back(program[part].type);
  return add_expr(program, {location, Type::tuple(std::move(types)), MakeTuple{std::move(parts)}});
}

ExprId add_argument(Program& program, Location location, std::vector<ExprId> operands) {
  return operands.size() == 1 ? operands.front() : add_tuple(program, location, std::move(operands));
}

ExprId add_builtin_call(Program& program, Location location, const BuiltinCall& call, ExprId argument) {
  if (!call.primitive) return argument;
  const Type type = program[argument].type;
  const bool is_lone_item = (call.primitive == Primitive::kPrint && !type.is(Type::Kind::kTuple)) ||
                            (call.primitive == Primitive::kVecInit && type == call.result.element());
  if (is_lone_item) argument = add_tuple(program, location, {argument});
  return add_expr(program, {location, call.result, PrimitiveCall{*call.primitive, argument, call.part}});
}

FunctionId add_function(Program& program, Function function) {
  program.functions.push_back(std::move(function));
  return FunctionId(program.functions.size() - 1);
}

Type argument_type(std::span<const Parameter> parameters) {
  if (parameters.size() == 1) return parameters.front().type;
  std::vector<Type> types;
  for (const Parameter& parameter : parameters) types.push_back(parameter.type);
  return Type::tuple(std::move(types));
}

std::vector<Parameter> parameters_of(Type argument) {
  if (!argument.is_plain_tuple() || argument.parts().size() == 1) return {{"x", argument}};
  std::vector<Parameter> parameters;
  for (const Type part : argument.parts()) parameters.push_back({"x" + std::to_string(parameters.size() + 1), part});
  return parameters;
}

ExprId add_unpacking(Program& program, Location location, ExprId tuple, int& variable_count,
                     const std::function<ExprId(std::span<const Local>)>& use_parts) {
  Binding binding{.unpacks = true, .value = tuple};
  std::vector<Local> parts;
  for (const Type part : program[tuple].type.parts()) {
    parts.push_back({VariableId(static_cast<std::size_t>(variable_count++)), part});
    binding.variables.push_back(parts.back().id);
  }
  const ExprId body = use_parts(parts);
  return add_expr(program, {location, program[body].type, Let{{std::move(binding)}, body}});
}

FunctionBuilder::FunctionBuilder(Program& program, std::string name, Location location,
                                 std::vector<Parameter> parameters)
    : program_(program),
      function_{.name = std::move(name), .location = location, .parameters = std::move(parameters), .built_in = true},
      variable_count_(function_.parameters.size()) {}

ExprId FunctionBuilder::add(Type type, decltype(Expr::form) form) {
  return add_expr(program_, {function_.location, type, std::move(form)});
}

ExprId FunctionBuilder::argument(std::size_t count) {
  std::vector<ExprId> operands;
  for (std::size_t i = 0; i < count; ++i) operands.push_back(use(parameter(i)));
  return argument_of(std::move(operands));
}

ExprId FunctionBuilder::argument_of(std::vector<ExprId> operands) {
  return add_argument(program_, function_.location, std::move(operands));
}

ExprId FunctionBuilder::use(Local variable) { return add(variable.type, Variable{variable.id}); }

ExprId FunctionBuilder::one() { return add(Type::floating(), Literal{FloatLiteral{1, 1}}); }

ExprId FunctionBuilder::tuple(std::vector<ExprId> parts) {
  return add_tuple(program_, function_.location, std::move(parts));
}

ExprId FunctionBuilder::part(ExprId tuple, std::size_t index) {
  return add(program_[tuple].type.parts()[index], PrimitiveCall{Primitive::kGet, tuple, static_cast<int>(index)});
}

ExprId FunctionBuilder::call(FunctionId callee, ExprId argument) {
  expect(is_same_tangent(program_[callee].argument, program_[argument].type),
         "a generated call has the wrong argument type");
  return add(program_[callee].result, Call{callee, argument});
}

ExprId FunctionBuilder::primitive(Primitive primitive, ExprId argument, Type result) {
  return add(result, PrimitiveCall{primitive, argument});
}

ExprId FunctionBuilder::builtin(std::string_view name, std::vector<ExprId> operands) {
  const ExprId argument = argument_of(std::move(operands));
  const auto call = match_builtin(name, program_[argument].type);
  if (!call) throw InternalError("a generated call fits no primitive");
  return add_builtin_call(program_, function_.location, *call, argument);
}

ExprId FunctionBuilder::lambda(Type parameter, const std::function<ExprId(Local)>& body) {
  const Local variable = fresh(parameter);
  const ExprId result = body(variable);
  return add(Type::lam(parameter, program_[result].type), Lambda{variable.id, result});
}

Local FunctionBuilder::bind(ExprId value) {
  const Local variable = fresh(program_[value].type);
  bindings_.push_back({.variables = {variable.id}, .value = value});
  return variable;
}

std::vector<Local> FunctionBuilder::bind_operands(ExprId argument, std::size_t count) {
  if (count == 0) return {};
  if (count == 1) return {bind(argument)};
  Binding& binding = bindings_.emplace_back(Binding{.unpacks = true, .value = argument});
  std::vector<Local> variables;
  for (const Type part : program_[argument].type.parts()) {
    binding.variables.push_back(variables.emplace_back(fresh(part)).id);
  }
  return variables;
}

FunctionId FunctionBuilder::finish(ExprId result) {
  function_.argument = argument_type(function_.parameters);
  function_.result = program_[result].type;
  const ExprId body = bindings_.empty() ? result : add(function_.result, Let{std::move(bindings_), result});
  function_.definition = Defined{body, static_cast<int>(variable_count_)};
  return add_function(program_, std::move(function_));
}

FunctionId add_forwarder(Program& program, std::string name, FunctionId callee) {
  FunctionBuilder builder(program, std::move(name), program[callee].location, program[callee].parameters);
  return builder.finish(builder.call(callee, builder.argument()));
}

FunctionId add_value_of(Program& program, FunctionId function) {
  Function value = program[function];
  value.definition = Derived{Mode::kValue, function};
  value.rules = {};
  return add_function(program, std::move(value));
}

}  // namespace ksc::types
