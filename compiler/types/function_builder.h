// Adds expressions and functions to a program.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "types/builtins.h"
#include "types/program.h"

namespace ksc::types {

ExprId add_expr(Program& program, Expr expr);
ExprId add_tuple(Program& program, Location location, std::vector<ExprId> parts);
// The argument of a call with these operands: a lone operand, or else their tuple.
ExprId add_argument(Program& program, Location location, std::vector<ExprId> operands);
ExprId add_builtin_call(Program& program, Location location, const BuiltinCall& call, ExprId argument);
FunctionId add_function(Program& program, Function function);

Type argument_type(std::span<const Parameter> parameters);
// Parameters for a function that has only an argument type: the parts of a tuple, or else the argument itself.
std::vector<Parameter> parameters_of(Type argument);

// A variable of the function being built.
struct Local {
  VariableId id;
  Type type;
};

// A `let` that takes the tuple apart, with the body that `use_parts` makes. Its variables are numbered from
// `variable_count`, which grows.
ExprId add_unpacking(Program& program, Location location, ExprId tuple, int& variable_count,
                     const std::function<ExprId(std::span<const Local>)>& use_parts);

// Builds the body of a built-in function, as one list of bindings and a result. Each ExprId is to be used once.
class FunctionBuilder {
 public:
  FunctionBuilder(Program& program, std::string name, Location location, std::vector<Parameter> parameters);

  Local parameter(std::size_t index) const { return {VariableId(index), function_.parameters[index].type}; }
  // The argument of a call that passes on the first `count` parameters, or all of them.
  ExprId argument(std::size_t count);
  ExprId argument() { return argument(function_.parameters.size()); }
  ExprId argument_of(std::vector<ExprId> operands);

  ExprId use(Local variable);
  ExprId one();
  ExprId tuple(std::vector<ExprId> parts);
  ExprId part(ExprId tuple, std::size_t index);
  ExprId call(FunctionId callee, ExprId argument);
  ExprId primitive(Primitive primitive, ExprId argument, Type result);
  // Calls the primitive that programs know by this name.
  ExprId builtin(std::string_view name, std::vector<ExprId> operands);
  ExprId lambda(Type parameter, const std::function<ExprId(Local)>& body);

  Local bind(ExprId value);
  // The operands that `argument` passes to a function with `count` parameters.
  std::vector<Local> bind_operands(ExprId argument, std::size_t count);

  FunctionId finish(ExprId result);

 private:
  Local fresh(Type type) { return {VariableId(variable_count_++), type}; }
  ExprId add(Type type, decltype(Expr::form) form);

  Program& program_;
  Function function_;
  std::vector<Binding> bindings_;
  std::size_t variable_count_;
};

// A function that only calls `callee`.
FunctionId add_forwarder(Program& program, std::string name, FunctionId callee);
// The function as a derivative sees it: with its hand-written rules, and without its prints.
FunctionId add_value_of(Program& program, FunctionId function);

}  // namespace ksc::types
