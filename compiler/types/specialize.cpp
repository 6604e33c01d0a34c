#include "types/specialize.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "types/covering.h"
#include "types/function_builder.h"

namespace ksc::types {
namespace {

// How often a `lam` may lie inside its own captures. Only a recursion puts it there at all.
constexpr int kMostNested = 8;

bool holds_lam(Type type) { return type.holds(Type::Kind::kLam); }

bool takes_lam(const Function& function) {
  return std::holds_alternative<Defined>(function.definition) && holds_lam(function.argument);
}

std::size_t count_lams(Type type) {
  if (!holds_lam(type) || type.is(Type::Kind::kLam)) return holds_lam(type) ? 1 : 0;
  std::size_t count = 0;
  for (const Type part : type.parts()) count += count_lams(part);
  return count;
}

// Those come last among the primitives.
bool takes_closure(Primitive primitive) { return primitive >= Primitive::kCall; }

bool needs_closures(const Program& program, const Defined& function) {
  bool found = false;
  walk(program, function.body, [&](const Expr& expr) {
    if (const auto* call = std::get_if<Call>(&expr.form)) found |= takes_lam(program[call->callee]);
    if (const auto* call = std::get_if<PrimitiveCall>(&expr.form)) found |= takes_closure(call->primitive);
  });
  return found;
}

}  // namespace

// Copies one body, with variables of its own.
class Specializer::BodyConverter {
 public:
  BodyConverter(Specializer& owner, const Function& function)
      : owner_(owner), program_(owner.program_), function_(function) {}

  Defined convert_function(const Function& source, std::span<const FunctionId> codes) {
    for (std::size_t k = 0; k < source.parameters.size(); ++k)
      bind(VariableId(k), function_.parameters[k].type, take(codes, source.parameters[k].type));
    const ExprId body = convert(std::get<Defined>(source.definition).body).expr;
    return {body, count_};
  }

 private:
  struct Converted {
    ExprId expr;
    Codes codes{};
  };
  struct Bound {
    Local variable;
    Codes codes;
  };

  static Codes take(std::span<const FunctionId>& codes, Type type) {
    const auto taken = codes.first(count_lams(type));
    codes = codes.subspan(taken.size());
    return {taken.begin(), taken.end()};
  }

  Type type_of(ExprId id) const { return program_[id].type; }
  ExprId add(Location at, Type type, decltype(Expr::form) form) {
    return add_expr(program_, {at, type, std::move(form)});
  }
  ExprId use(Location at, Local variable) { return add(at, variable.type, Variable{variable.id}); }
  ExprId call(Location at, FunctionId callee, ExprId argument) {
    return add(at, program_[callee].result, Call{callee, argument});
  }
  Local fresh(Type type) { return {VariableId(static_cast<std::size_t>(count_++)), type}; }
  VariableId bind(VariableId old, Type type, Codes codes = {}) {
    return (variables_[old] = {fresh(type), std::move(codes)}).variable.id;
  }

  ExprId unpack(ExprId tuple, const std::function<ExprId(std::span<const Local>)>& use_parts) {
    return add_unpacking(program_, program_[tuple].location, tuple, count_, use_parts);
  }

  Converted convert(ExprId id) {
    const Expr& expr = program_[id];
    if (const auto* variable = std::get_if<Variable>(&expr.form)) {
      const Bound& bound = variables_.at(variable->id);
      return {use(expr.location, bound.variable), bound.codes};
    }
    if (const auto* tuple = std::get_if<MakeTuple>(&expr.form)) return convert_tuple(*tuple, expr.location);
    if (const auto* let = std::get_if<Let>(&expr.form)) return convert_let(*let, expr.location);
    if (std::holds_alternative<Lambda>(expr.form)) return close(id);
    if (const auto* direct = std::get_if<Call>(&expr.form); direct != nullptr && takes_lam(program_[direct->callee])) {
      const auto [argument, codes] = convert(direct->argument);
      return {call(expr.location, owner_.copy_for(direct->callee, codes), argument)};
    }
    const auto* primitive = std::get_if<PrimitiveCall>(&expr.form);
    if (primitive != nullptr && primitive->primitive == Primitive::kGet) return convert_part(*primitive, expr.location);
    if (primitive != nullptr && takes_closure(primitive->primitive)) return apply(*primitive, expr.location);
    auto form = expr.form;
    for_each_child(form, [&](ExprId& child) { child = keep_lams(child); });
    return {add(expr.location, expr.type, std::move(form))};
  }

  Converted convert_tuple(const MakeTuple& tuple, Location at) {
    std::vector<ExprId> parts;
    Codes codes;
    for (const ExprId part : tuple.parts) {
      const Converted converted = convert(part);
      parts.push_back(converted.expr);
      codes.insert(codes.end(), converted.codes.begin(), converted.codes.end());
    }
    return {add_tuple(program_, at, std::move(parts)), std::move(codes)};
  }

  Converted convert_let(const Let& let, Location at) {
    Let copy;
    for (const Binding& binding : let.bindings) {
      const Converted value = convert(binding.value);
      std::span<const FunctionId> codes = value.codes;
      Binding& converted = copy.bindings.emplace_back(Binding{.unpacks = binding.unpacks, .value = value.expr});
      for (std::size_t k = 0; k < binding.variables.size(); ++k) {
        const auto part = [&](ExprId whole) { return binding.unpacks ? type_of(whole).parts()[k] : type_of(whole); };
        converted.variables.push_back(bind(binding.variables[k], part(value.expr), take(codes, part(binding.value))));
      }
    }
    Converted body = convert(let.body);
    copy.body = body.expr;
    return {add(at, type_of(body.expr), std::move(copy)), std::move(body.codes)};
  }

  Converted convert_part(const PrimitiveCall& get, Location at) {
    const Converted tuple = convert(get.argument);
    const auto position = static_cast<std::size_t>(get.part);
    std::span<const FunctionId> codes = tuple.codes;
    for (const Type earlier : type_of(get.argument).parts().first(codes.empty() ? 0 : position)) take(codes, earlier);
    return {add(at, type_of(tuple.expr).parts()[position], PrimitiveCall{get.primitive, tuple.expr, get.part}),
            take(codes, type_of(get.argument).parts()[position])};
  }

  // For the operand of a primitive or an external function.
  ExprId keep_lams(ExprId id) {
    const Expr& expr = program_[id];
    if (!holds_lam(expr.type)) return convert(id).expr;
    if (const auto* lambda = std::get_if<Lambda>(&expr.form)) {
      const VariableId parameter = bind(lambda->parameter, expr.type.argument());
      return add(expr.location, expr.type, Lambda{parameter, convert(lambda->body).expr});
    }
    if (std::holds_alternative<MakeTuple>(expr.form)) {
      auto form = expr.form;
      for_each_child(form, [&](ExprId& part) { part = keep_lams(part); });
      return add(expr.location, expr.type, std::move(form));
    }
    const Converted closures = convert(id);
    std::span<const FunctionId> codes = closures.codes;
    return unpack(add_tuple(program_, expr.location, {closures.expr}),
                  [&](std::span<const Local> whole) { return reopen(whole[0], expr.type, codes, expr.location); });
  }

  // A value of that type, with a `lam` that calls each closure.
  ExprId reopen(Local value, Type type, std::span<const FunctionId>& codes, Location at) {
    if (!holds_lam(type)) return use(at, value);
    if (type.is(Type::Kind::kLam)) {
      const Local parameter = fresh(type.argument());
      const ExprId argument = add_tuple(program_, at, {use(at, value), use(at, parameter)});
      return add(at, type, Lambda{parameter.id, call(at, take(codes, type).front(), argument)});
    }
    return unpack(use(at, value), [&](std::span<const Local> parts) {
      std::vector<ExprId> opened;
      for (const Local part : parts) opened.push_back(reopen(part, type.parts()[opened.size()], codes, at));
      return add_tuple(program_, at, std::move(opened));
    });
  }

  // Each binder has a variable of its own, so those that are bound by now are the free ones.
  Converted close(ExprId lambda) {
    const Location at = program_[lambda].location;
    std::set<VariableId> free;
    walk(program_, lambda, [&](const Expr& expr) {
      const auto* variable = std::get_if<Variable>(&expr.form);
      if (variable != nullptr && variables_.contains(variable->id)) free.insert(variable->id);
    });
    std::vector<ExprId> values;
    Codes captured;
    for (const VariableId variable : free) {
      values.push_back(use(at, variables_.at(variable).variable));
      std::ranges::copy(variables_.at(variable).codes, std::back_inserter(captured));
    }
    const ExprId captures = add_tuple(program_, at, std::move(values));
    FunctionId& code = owner_.codes_[{lambda, captured}];
    if (code) return {captures, {code}};
    if (owner_.count_nested(lambda, captured) > kMostNested)
      throw UserError(fmt::format("the recursion of `{}` makes ever new `lam`s", function_.name), at);
    code = lift(lambda, free, type_of(captures));
    owner_.lifted_[code] = {lambda, std::move(captured)};
    return {captures, {code}};
  }

  FunctionId lift(ExprId lambda, const std::set<VariableId>& free, Type captures) {
    const auto& [at, type, form] = program_[lambda];
    Function lifted{.name = function_.name,
                    .location = at,
                    .parameters = {{"captures", captures}, {"x", type.argument()}},
                    .argument = Type::tuple({captures, type.argument()}),
                    .result = type.result(),
                    .built_in = function_.built_in,
                    .is_lambda = true};
    BodyConverter inside(owner_, lifted);
    Binding unpacking{.unpacks = true, .value = use(at, inside.fresh(captures))};
    inside.bind(std::get<Lambda>(form).parameter, type.argument());
    for (const VariableId variable : free) {
      const Bound& outer = variables_.at(variable);
      unpacking.variables.push_back(inside.bind(variable, outer.variable.type, outer.codes));
    }
    const ExprId body = inside.convert(std::get<Lambda>(form).body).expr;
    lifted.definition = Defined{free.empty() ? body : add(at, type.result(), Let{{unpacking}, body}), inside.count_};
    return add_function(program_, std::move(lifted));
  }

  // The converted operand is the captures and then the rest, just as the function that is called takes them.
  Converted apply(const PrimitiveCall& primitive, Location at) {
    const auto [argument, codes] = convert(primitive.argument);
    const FunctionId code = codes.front();
    const auto in_mode = [&, argument = argument](Mode mode) {
      return Converted{call(at, owner_.derived(mode, code), argument)};
    };
    if (primitive.primitive == Primitive::kCall) return {call(at, code, argument)};
    if (primitive.primitive == Primitive::kRoot) {
      // So that no derivative goes back over the search for it.
      return {unpack(argument, [&](std::span<const Local> parts) {
        const ExprId found = add(at, parts[1].type, PrimitiveCall{Primitive::kStopGradient, use(at, parts[1])});
        return call(at, owner_.root(code), add_tuple(program_, at, {use(at, parts[0]), found}));
      })};
    }
    if (primitive.primitive == Primitive::kCovering) return {argument, {owner_.covering(code)}};
    if (primitive.primitive == Primitive::kValueOf) return in_mode(Mode::kValue);
    if (primitive.primitive == Primitive::kJvp) return in_mode(Mode::kForward);
    if (primitive.primitive == Primitive::kVjp) return in_mode(Mode::kReverse);
    if (primitive.primitive == Primitive::kJacobianSparsity) return in_mode(Mode::kJacobianSparsity);
    if (primitive.primitive == Primitive::kHessianSparsity) return in_mode(Mode::kHessianSparsity);
    const Mode mode = primitive.primitive == Primitive::kGrad ? Mode::kReverse : Mode::kValueAndReverse;
    return {unpack(argument, [&](std::span<const Local> parts) {
      const ExprId one = add(at, Type::floating(), Literal{FloatLiteral{1, 1}});
      return call(at, owner_.derived(mode, code), add_tuple(program_, at, {use(at, parts[0]), use(at, parts[1]), one}));
    })};
  }

  Specializer& owner_;
  Program& program_;
  const Function& function_;
  std::unordered_map<VariableId, Bound> variables_;  // By the old variable.
  int count_ = 0;
};

Type Specializer::converted_type(Type type, std::span<const FunctionId>& codes) const {
  if (!holds_lam(type)) return type;
  if (type.is(Type::Kind::kLam)) return program_[std::exchange(codes, codes.subspan(1)).front()].parameters[0].type;
  std::vector<Type> parts;
  for (const Type part : type.parts()) parts.push_back(converted_type(part, codes));
  return Type::tuple(std::move(parts));
}

FunctionId Specializer::copy_for(FunctionId source, const Codes& codes) {
  FunctionId& id = copies_[{source, codes}];
  if (id) return id;
  Function copy = program_[source];
  std::span<const FunctionId> rest = codes;
  for (Parameter& parameter : copy.parameters) parameter.type = converted_type(parameter.type, rest);
  copy.argument = argument_type(copy.parameters);
  id = add_function(program_, std::move(copy));
  unconverted_.push_back({id, source, codes});
  return id;
}

FunctionId Specializer::derived(Mode mode, FunctionId code) {
  FunctionId& id = derived_[{mode, code}];
  if (id) return id;
  const Function& of = program_[code];
  const Type point = of.parameters[1].type;
  const Type indices = Type::tensor(1, Type::integer());
  Function function{.name = of.name,
                    .location = of.location,
                    .parameters = of.parameters,
                    .result = mode == Mode::kValue ? of.result : Type::tuple({indices, indices}),
                    .definition = Derived{mode, code, true},
                    .built_in = true};
  if (mode == Mode::kForward || mode == Mode::kReverse || mode == Mode::kValueAndReverse) {
    function.parameters.push_back({"d", (mode == Mode::kForward ? point : of.result).tangent()});
    function.result = (mode == Mode::kForward ? of.result : point).tangent();
  }
  if (mode == Mode::kValueAndReverse) function.result = Type::tuple({of.result, function.result});
  function.argument = argument_type(function.parameters);
  return id = add_function(program_, std::move(function));
}

// For g(c, y) = 0, the implicit function theorem gives dy = -(dg/dy)^-1 (dg/dc) dc. The rules find y by calling the
// root itself, so that they hold to any order. The prelude has the steps that take the inverse.
FunctionId Specializer::root(FunctionId code) {
  FunctionId& id = roots_[code];
  if (id) return id;
  const Function& g = program_[code];
  const Type captures = g.parameters[0].type;
  const Type point = g.result;
  FunctionBuilder value(program_, "root", g.location, g.parameters);
  id = value.finish(value.use(value.parameter(1)));

  // With y as what it captures, `derived` differentiates by c alone.
  FunctionBuilder swap(program_, g.name, g.location, {{"y", point}, {"c", captures}});
  const FunctionId by_captures =
      swap.finish(swap.call(code, swap.tuple({swap.use(swap.parameter(1)), swap.use(swap.parameter(0))})));
  const auto make_rule = [&](Mode mode) {
    const bool is_forward = mode == Mode::kForward;
    FunctionBuilder rule(program_, "root", g.location,
                         {{"x", g.argument}, {"d", (is_forward ? g.argument : point).tangent()}});
    const Local c = rule.bind(rule.part(rule.argument(1), 0));
    const Local y = rule.bind(rule.call(id, rule.argument(1)));
    const auto step = [&](ExprId residual) {
      const FunctionId solver =
          functions_.find_declared_in(Scope::kPrelude, is_forward ? "$newton_step" : "$newton_step_transposed",
                                      Type::tuple({Type::lam(point, point), point, point}));
      return rule.call(copy_for(solver, {code}), rule.tuple({rule.use(c), rule.use(y), residual}));
    };
    const auto slope = [&](ExprId d) {
      return rule.call(derived(mode, by_captures), rule.tuple({rule.use(y), rule.use(c), d}));
    };
    const ExprId d = rule.use(rule.parameter(1));
    if (is_forward) return rule.finish(step(slope(rule.part(d, 0))));
    return rule.finish(rule.tuple({slope(step(d)), rule.primitive(Primitive::kZeroTangent, rule.use(y), point)}));
  };
  const Rules rules{.forward = make_rule(Mode::kForward), .reverse = make_rule(Mode::kReverse)};
  program_.functions[id.index()].rules = rules;
  return id;
}

// Its body has to wait until all that it calls is first-order.
FunctionId Specializer::covering(FunctionId code) {
  FunctionId& id = coverings_[code];
  if (id) return id;
  uncovered_.push_back(code);
  id = add_function(program_, program_[code]);
  lifted_[id] = lifted_.at(code);
  return id;
}

int Specializer::count_nested(ExprId lambda, const Codes& captured) const {
  int most = 0;
  for (const FunctionId code : std::set(captured.begin(), captured.end())) {
    const Lifted& inner = lifted_.at(code);
    most = std::max(most, count_nested(lambda, inner.captured) + (inner.lambda == lambda ? 1 : 0));
  }
  return most;
}

void Specializer::run(Diagnostics& diagnostics) {
  for (; next_ < program_.functions.size(); ++next_) {
    const Function& function = program_.functions[next_];
    const auto* defined = std::get_if<Defined>(&function.definition);
    if (defined != nullptr && !takes_lam(function) && needs_closures(program_, *defined))
      unconverted_.push_back({FunctionId(next_), FunctionId(next_), {}});
  }
  try {
    // The newest first, so that an endless recursion shows before its branches multiply.
    while (!unconverted_.empty()) {
      const Copy copy = std::move(unconverted_.back());
      unconverted_.pop_back();
      Function& function = program_.functions[copy.function.index()];
      function.definition = BodyConverter(*this, function).convert_function(program_[copy.source], copy.codes);
    }
  } catch (const UserError& error) {
    diagnostics.error(error.location(), error.what()).help("a function is compiled for each `lam` that it is given");
    return;
  }
  cover_branches(program_, std::exchange(uncovered_, {}), coverings_);
  next_ = program_.functions.size();
}

}  // namespace ksc::types
