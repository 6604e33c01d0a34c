// Which IR functions there are: entries, called functions, and hand-written rules in the form that the IR wants.
#include "lower/lower.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "ir/leaves.h"
#include "ir/tensors.h"
#include "lower/expressions.h"
#include "lower/layer_stacks.h"
#include "lower/structural.h"
#include "support/overloaded.h"

namespace ksc::lower {
namespace {

using Kind = types::Type::Kind;
using Types = std::vector<ir::Type>;

Types operator+(Types first, const Types& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Types float_types(Types types) {
  std::erase_if(types, [](ir::Type type) { return !type.is_differentiable(); });
  return types;
}

// Deals out a list of values in runs.
class Cursor {
 public:
  explicit Cursor(Values values) : values_(std::move(values)) {}

  Term take(types::Type type) {
    const std::size_t count = ir::leaf_count(type);
    next_ += count;
    return {type, ir::to_values(ValueSpan(values_).subspan(next_ - count, count))};
  }
  ValueSpan rest() const { return ValueSpan(values_).subspan(next_); }

 private:
  Values values_;
  std::size_t next_ = 0;
};

bool has_rules(const types::Function& function) {
  const types::Rules& rules = function.rules;
  return (rules.forward || rules.reverse || rules.forward_pass) && function.result.holds(Kind::kFloat) &&
         !function.argument.holds(Kind::kLam);
}

// Whether its errors are reported at the call.
bool has_no_source(const types::Function& function) {
  return function.built_in || !std::holds_alternative<types::Defined>(function.definition);
}

void check_tangent_shapes(Builder& builder, const Term& tangent, const Term& value) {
  const Types declared = ir::leaf_types(value.type);
  for (std::size_t k = 0; k < declared.size(); ++k) {
    if (declared[k].is_differentiable())
      ir::check_same_shape(builder, declared[k], tangent.leaves[k], value.leaves[k], ir::Failure::kTangent);
  }
}

// C++ supplies a tensor of tuples as separate tensors, which must agree in size.
void check_leaves_agree(Builder& builder, const Term& value, bool ignores_units) {
  if (!value.type.holds(Kind::kTensor) || value.leaves.size() < 2) return;
  if (value.type.is(Kind::kOpaque))
    return check_leaves_agree(builder, {value.type.element(), value.leaves}, ignores_units);
  if (value.type.is(Kind::kTuple)) {
    for (const Term& part : value.parts()) check_leaves_agree(builder, part, ignores_units);
    return;
  }
  const Values sizes = sizes_of(builder, value);
  for (const Value leaf : value.leaves) {
    if (ignores_units && leaf.type().scalar == ir::Scalar::kUnit) continue;
    for (int axis = 0; axis < value.type.rank(); ++axis) {
      ir::check_same_size(builder, sizes[static_cast<std::size_t>(axis)], builder.size(leaf, axis),
                          ir::Failure::kRowMismatch);
    }
  }
  if (!value.type.element().holds(Kind::kTensor)) return;
  ir::build(builder, sizes, [&](ValueSpan indices) {
    check_leaves_agree(builder, element_of(builder, value, indices), ignores_units);
    return Values();
  });
}

class Lowering {
 public:
  Lowering(const types::Program& program, ir::Arithmetic arithmetic) : program_(program) {
    module_.arithmetic = arithmetic;
  }

  void add_entry(const types::Entry& entry);
  void add_entry(const types::Entry& entry, Types params);
  ir::Module finish() { return std::move(module_); }

 private:
  using MakeBody = std::function<Values(Builder&)>;

  // A call from where the builder stands. Silent code prints nothing, and only silent code is differentiated.
  Term call(Builder& builder, types::FunctionId callee, const Term& argument, bool is_silent);

  ir::FunctionId define(ir::Signature signature, MakeBody make_body);
  ir::FunctionId define_entry(const types::Entry& entry, std::vector<ir::Type> params);
  ir::FunctionId function_for(types::FunctionId source, std::vector<ir::Type> params, bool is_silent, Location site);
  ir::FunctionId forward_rule(const types::Function& function, const ir::Signature& primal);
  std::pair<ir::FunctionId, ir::FunctionId> reverse_rule(types::FunctionId source, const ir::Signature& primal);
  Term expand(Builder& builder, const types::Function& function, const Term& argument, bool is_silent);
  Term derive(Builder& builder, const types::Derived& derived, const Term& argument);
  Term differentiate(Builder& builder, types::Mode mode, types::FunctionId of, const Term& point, const Term& seed);
  Term find_sparsity(Builder& builder, const types::Derived& derived, const Term& argument);
  Term call_external(Builder& builder, const types::Function& function, const Term& argument);

  const types::Program& program_;
  ir::Module module_;
  std::map<std::tuple<types::FunctionId, std::vector<ir::Type>, bool, FileId, std::uint32_t>, ir::FunctionId> lowered_;
  std::deque<std::pair<ir::FunctionId, MakeBody>> pending_;
};

ir::FunctionId Lowering::define(ir::Signature signature, MakeBody make_body) {
  return pending_.emplace_back(module_.declare(std::move(signature)), std::move(make_body)).first;
}

ir::FunctionId Lowering::define_entry(const types::Entry& entry, Types params) {
  const types::Function& function = program_[entry.function];
  const auto body = [this, &function, entry](Builder& builder) {
    Cursor parameters(builder.params());
    for (int k = 0; k < std::ssize(function.parameters); ++k) {
      check_leaves_agree(builder, parameters.take(function.parameters[static_cast<std::size_t>(k)].type),
                         k >= entry.first_tangent);
    }
    return call(builder, entry.function, {function.argument, builder.params()}, false).leaves;
  };
  const ir::FunctionId id =
      define({entry.name, function.location, std::move(params), ir::leaf_types(function.result)}, body);
  for (; !pending_.empty(); pending_.pop_front()) {
    Builder builder(module_, module_[pending_.front().first]);
    builder.finish(pending_.front().second(builder));
  }
  return id;
}

void Lowering::add_entry(const types::Entry& entry) {
  const Types declared = ir::leaf_types(program_[entry.function].argument);
  const ir::FunctionId general = define_entry(entry, declared);
  Types params = declared;
  std::ranges::transform(params, params.begin(), &ir::Type::as_dense);
  if (params != declared) {
    const std::vector<bool> is_stack = find_layer_stacks(module_, general);
    const bool is_model = std::ranges::count(is_stack, true) > 0;
    for (std::size_t k = 0; k < params.size(); ++k) {
      if (is_stack[k] && declared[k].rank() == 1) params[k] = params[k].row().stacked(false);
      // Nor is a model's second body worth compiling for its tokens.
      if (is_model && !params[k].is_differentiable()) params[k] = declared[k];
    }
  }
  const ir::FunctionId fast = params == declared ? general : define_entry(entry, params);
  module_.entries.push_back({general, fast, params});
}

void Lowering::add_entry(const types::Entry& entry, Types params) {
  const ir::FunctionId body = define_entry(entry, params);
  module_.entries.push_back({body, body, std::move(params)});
}

// A function is lowered once for each way that its arguments are stored, so that a dense matrix stays dense.
ir::FunctionId Lowering::function_for(types::FunctionId source, Types params, bool is_silent, Location site) {
  const types::Function& function = program_[source];
  if (is_silent && has_rules(function)) params = ir::leaf_types(function.argument);
  const Location location = has_no_source(function) ? site : function.location;
  ir::FunctionId& id = lowered_[{source, params, is_silent, location.file, location.offset}];
  if (id) return id;
  const ir::Signature signature{function.name, location, std::move(params), ir::leaf_types(function.result)};
  id = define(signature, [this, &function, is_silent](Builder& builder) {
    return expand(builder, function, {function.argument, builder.params()}, is_silent).leaves;
  });
  if (!is_silent || !has_rules(function)) return id;
  ir::Rules rules;
  if (function.rules.forward) rules.forward = forward_rule(function, signature);
  if (function.rules.reverse || function.rules.reverse_pass)
    std::tie(rules.forward_pass, rules.reverse_pass) = reverse_rule(source, signature);
  module_[id].rules = rules;
  return id;
}

ir::FunctionId Lowering::forward_rule(const types::Function& function, const ir::Signature& primal) {
  ir::Signature signature{"[fwd " + primal.name + "]", program_[function.rules.forward].location,
                          primal.params + float_types(primal.params), float_types(primal.results)};
  return define(std::move(signature), [this, &function](Builder& builder) {
    Cursor parameters(builder.params());
    const Term argument = parameters.take(function.argument);
    const Term tangent = tangent_of(builder, argument, parameters.rest());
    return float_leaves(call(builder, function.rules.forward, Term::tuple({argument, tangent}), true).leaves);
  });
}

// Every form of reverse rule becomes a pair of passes. The first saves the hand-written record, if there is one, and
// the parts of the result's tangent that hold no Float.
std::pair<ir::FunctionId, ir::FunctionId> Lowering::reverse_rule(types::FunctionId source,
                                                                 const ir::Signature& primal) {
  const types::Function& function = program_[source];
  const types::Rules& rules = function.rules;
  const types::Type record = rules.reverse ? types::Type::tuple({}) : program_[rules.forward_pass].result.parts()[1];
  Types saved = ir::leaf_types(function.result.tangent());
  std::erase_if(saved, [](ir::Type type) { return type.is_differentiable(); });
  saved = ir::leaf_types(record) + saved;

  const auto forward_pass = [this, &function, source](Builder& builder) {
    const Term argument{function.argument, builder.params()};
    const Term both = function.rules.reverse ? Term::tuple({call(builder, source, argument, true), Term::tuple({})})
                                             : call(builder, function.rules.forward_pass, argument, true);
    const Term value = both.parts().front();
    Values results = both.leaves;
    for (const Value leaf : tangent_of(builder, value, float_leaves(value.leaves)).leaves) {
      if (!leaf.type().is_differentiable()) results.push_back(leaf);
    }
    return results;
  };
  const auto reverse_pass = [this, &function, record](Builder& builder) {
    Cursor parameters(builder.params());
    const Term argument = parameters.take(function.argument);
    const Term kept = parameters.take(record);
    Term seed{function.result.tangent()};
    const Types seed_types = ir::leaf_types(seed.type);
    auto unit = parameters.rest().begin();
    auto number = parameters.rest().end() - std::ssize(float_types(seed_types));
    for (const ir::Type type : seed_types) seed.leaves.push_back(type.is_differentiable() ? *number++ : *unit++);
    const Term adjoint = function.rules.reverse
                             ? call(builder, function.rules.reverse, Term::tuple({argument, seed}), true)
                             : call(builder, function.rules.reverse_pass, Term::tuple({seed, kept}), true);
    check_tangent_shapes(builder, adjoint, argument);
    return float_leaves(adjoint.leaves);
  };
  const Location location = program_[rules.reverse ? rules.reverse : rules.reverse_pass].location;
  const ir::FunctionId first = define(
      {"[suffwdpass " + primal.name + "]", primal.location, primal.params, primal.results + saved}, forward_pass);
  return {first, define({"[sufrevpass " + primal.name + "]", location,
                         primal.params + saved + float_types(primal.results), float_types(primal.params)},
                        reverse_pass)};
}

Term Lowering::call(Builder& builder, types::FunctionId callee, const Term& argument, bool is_silent) {
  const types::Function& function = program_[callee];
  const bool keeps_rules = is_silent && has_rules(function);
  if (has_no_source(function) && !keeps_rules) return expand(builder, function, argument, is_silent);
  return {function.result,
          builder.call(function_for(callee, ir::types_of(argument.leaves), is_silent, builder.origin.location),
                       argument.leaves)};
}

Term Lowering::expand(Builder& builder, const types::Function& function, const Term& argument, bool is_silent) {
  const auto lower_call = [&](types::FunctionId callee, const Term& passed) {
    // A built-in function treats a `lam` as a primitive does.
    return function.built_in && program_[callee].is_lambda ? expand(builder, program_[callee], passed, is_silent)
                                                           : call(builder, callee, passed, is_silent);
  };
  const Overloaded by_kind{
      [&](const types::Defined&) { return lower_body(builder, program_, function, argument, is_silent, lower_call); },
      [&](const types::External&) { return call_external(builder, function, argument); },
      [&](const types::Derived& derived) { return derive(builder, derived, argument); },
  };
  return std::visit(by_kind, function.definition);
}

Term Lowering::derive(Builder& builder, const types::Derived& derived, const Term& argument) {
  if (derived.mode == types::Mode::kValue) return call(builder, derived.of, argument, true);
  if (derived.mode == types::Mode::kJacobianSparsity || derived.mode == types::Mode::kHessianSparsity)
    return find_sparsity(builder, derived, argument);
  const std::vector<Term> parts = argument.parts();
  if (!derived.has_captures) return differentiate(builder, derived.mode, derived.of, parts[0], parts[1]);
  const Term point = Term::tuple({parts[0], parts[1]});
  if (derived.mode == types::Mode::kForward)
    return differentiate(builder, derived.mode, derived.of, point,
                         Term::tuple({zero_tangent(builder, parts[0]), parts[2]}));
  const Terms both = differentiate(builder, types::Mode::kValueAndReverse, derived.of, point, parts[2]).parts();
  const Term by_point = both[1].parts().back();
  return derived.mode == types::Mode::kReverse ? by_point : Term::tuple({both[0], by_point});
}

// The function takes its captures and a Vec. See Note [Tracing] in ad/tracing.h.
Term Lowering::find_sparsity(Builder& builder, const types::Derived& derived, const Term& argument) {
  const unsigned order = derived.mode == types::Mode::kHessianSparsity ? ir::kSecondOrder : 0U;
  const ir::FunctionId callee = function_for(derived.of, ir::types_of(argument.leaves), true, builder.origin.location);
  Values operands = argument.leaves;
  for (const Value leaf : float_leaves(argument.leaves))
    operands.push_back(Value::zero(leaf.type().with_scalar(ir::Scalar::kRecord)));
  operands.back() = ir::build_one(builder, builder.sizes(argument.leaves.back()), [&](ValueSpan position) {
    return builder.scalar(ir::Prim::kInput, {position.front()});
  });
  const ir::Type result = module_[callee].results.front();
  Value nodes = builder
                    .emit({.op = ir::Op::kForward, .flags = ir::kTraces | order, .callee = callee}, std::move(operands),
                          Types{result, result.with_scalar(ir::Scalar::kRecord)})
                    .back();
  if (!result.is_tensor()) nodes = builder.literal(ir::kRecord, {nodes});
  const types::Type indices = types::Type::tensor(1, types::Type::integer());
  return {types::Type::tuple({indices, indices}),
          builder.emit({.op = ir::Op::kSparsity, .flags = order}, {nodes}, Types(2, ir::kInt.stacked(true)))};
}

Term Lowering::differentiate(Builder& builder, types::Mode mode, types::FunctionId of, const Term& point,
                             const Term& seed) {
  const bool is_forward = mode == types::Mode::kForward;
  // That of a reverse derivative can be checked only between its two passes.
  if (is_forward) check_tangent_shapes(builder, seed, point);
  Types stored = ir::types_of(point.leaves);
  for (std::size_t k = 0; is_forward && k < stored.size(); ++k) stored[k] = stored[k].join(seed.leaves[k].type());
  const ir::FunctionId callee = function_for(of, std::move(stored), true, builder.origin.location);
  const Types params = module_[callee].params;
  const Types outputs = module_[callee].results;
  Values operands = point.leaves;
  ir::append(operands, float_leaves(seed.leaves));
  for (std::size_t k = 0; const ir::Type type : params + float_types(is_forward ? params : outputs)) {
    operands[k] = builder.convert(operands[k], type);
    ++k;
  }
  Cursor results(builder.emit({.op = is_forward ? ir::Op::kForward : ir::Op::kReverse, .callee = callee},
                              std::move(operands), outputs + float_types(is_forward ? outputs : params)));
  const Term value = results.take(program_[of].result);
  const Term tangent = tangent_of(builder, is_forward ? value : point, results.rest());
  return mode == types::Mode::kValueAndReverse ? Term::tuple({value, tangent}) : tangent;
}

Term Lowering::call_external(Builder& builder, const types::Function& function, const Term& argument) {
  module_.externals.push_back({function.name, std::get<types::External>(function.definition).identifier,
                               function.argument, function.result, function.built_in});
  ir::Inst& inst =
      builder.enclose({.op = ir::Op::kExternal, .external = static_cast<int>(module_.externals.size()) - 1},
                      declared_leaves(builder, argument));
  const std::function<void(const Term&)> add_lambdas = [&](const Term& part) {
    if (part.type.is(Kind::kLam)) {
      builder.add_region(inst, ir::leaf_types(part.type.argument()), [&](ValueSpan params) {
        return declared_leaves(builder, part({part.type.argument(), ir::to_values(params)}));
      });
    } else if (!part.lambdas.empty()) {
      for (const Term& inner : part.parts()) add_lambdas(inner);
    }
  };
  add_lambdas(argument);
  Term result{function.result, builder.finish(inst, ir::leaf_types(function.result))};
  check_leaves_agree(builder, result, true);
  return result;
}

}  // namespace

ir::Module lower(const types::Program& program, std::span<const types::Entry> entries, ir::Arithmetic arithmetic) {
  Lowering lowering(program, arithmetic);
  for (const types::Entry& entry : entries) lowering.add_entry(entry);
  return lowering.finish();
}

ir::Module lower(const types::Program& program, const types::Entry& entry, Types params, ir::Arithmetic arithmetic) {
  Lowering lowering(program, arithmetic);
  lowering.add_entry(entry, std::move(params));
  return lowering.finish();
}

}  // namespace ksc::lower
