#include "interp/derivatives.h"

#include <fmt/format.h>

#include "interp/algebra.h"
#include "interp/float_operations.h"
#include "interp/reverse_pass.h"
#include "interp/sparsity.h"

namespace ksc::interp {
namespace {

using types::Function;
using types::FunctionId;
using types::Mode;
using types::Type;

// Arithmetic recurses once for each level. Only endless recursion through a derivative comes near this many.
constexpr int kMaxDepth = 1000;

Level innermost_level(const Datum& datum) {
  Level innermost = level_of(datum);
  for (const Datum& item : datum.items()) {
    const Level level = innermost_level(item);
    if (level.depth > innermost.depth) innermost = level;
  }
  return innermost;
}

// Functions capture nothing, so a derivative can meet only the levels in its own argument.
int fresh_depth(const Datum& argument) {
  const int depth = innermost_level(argument).depth + 1;
  if (depth > kMaxDepth) throw UserError(kTooDeep);
  return depth;
}

// Replaces each Float of the value, given its tangent. Parts with no Float in their type are not looked at.
template <class Replace>
Datum zip_tangent(Type type, const Datum& value, const Datum& tangent, const Replace& replace) {
  if (type.is(Type::Kind::kFloat)) return replace(value, tangent);
  if (!type.holds(Type::Kind::kFloat)) return value;
  if (type.is(Type::Kind::kOpaque)) return zip_tangent(type.element(), value, tangent, replace);
  const bool is_tensor = type.is(Type::Kind::kTensor);
  for (int axis = 0; is_tensor && axis < type.rank(); ++axis) {
    const std::int64_t wanted = value.sizes()[axis], given = tangent.sizes()[axis];
    if (given != wanted)
      throw UserError(fmt::format("a tangent has size {}, but its value has size {}", given, wanted));
  }
  return rebuild(value, [&](std::size_t k) {
    return zip_tangent(is_tensor ? type.element() : type.parts()[k], value[k], tangent[k], replace);
  });
}

Datum primals(Level level, const Datum& value) {
  return map_floats(value, [&](const Datum& x) { return primal_at(level, x); });
}

Datum missing(Type type, const UserError& error) {
  if (type.is(Type::Kind::kFloat)) return Datum::make(Missing{error});
  if (!type.is(Type::Kind::kTuple)) throw error;
  std::vector<Datum> parts;
  for (const Type part : type.parts()) parts.push_back(missing(part, error));
  return Datum::tuple(std::move(parts));
}

UserError lacks(const Context& context, const Function& function, std::string_view what) {
  return UserError(fmt::format("`{}` has no {}", function.name, what), context.location());
}

// The parts of a derived function's argument.
struct Operands {
  Operands(const Context& context, types::Derived derived, const Datum& argument)
      : type(derived.has_captures ? context.program[derived.of].parameters[1].type
                                  : context.program[derived.of].argument),
        point(argument[derived.has_captures ? 1 : 0]),
        seed(argument.items().back()) {
    if (derived.has_captures) captures = argument[0];
  }

  // What the function itself takes, with this in place of the point.
  Datum at(const Datum& input) const { return captures ? Datum::pair(*captures, input) : input; }

  Type type;
  Datum point;
  Datum seed;
  std::optional<Datum> captures;
};

// Forward mode.

Datum attach_tangents(Level level, Type type, const Datum& value, const Datum& tangent) {
  return zip_tangent(type, value, tangent, [&](const Datum& x, const Datum& dx) {
    return Datum::make(Tracked{level, x, dx});
  });
}

Datum tangents(const Context& context, Level level, const Datum& value) {
  return map_leaves(value, [&](const Datum& x) {
    return level_of(x).depth == level.depth ? round_total(context, x.as<Tracked>().tangent) : zero_tangent(x);
  });
}

Routine run_forward(Context& context, types::Derived derived, Datum argument) {
  const Operands operands(context, derived, argument);
  const Level level = {fresh_depth(argument)};
  const Datum input = attach_tangents(level, operands.type, operands.point, operands.seed);
  const Datum output = co_await Apply(derived.of, operands.at(input));
  co_return tangents(context, level, output);
}

Routine follow_forward_rule(Context& context, FunctionId callee, Level level, Datum argument) {
  const Function& function = context.program[callee];
  const Datum primal = primals(level, argument);
  const Datum result = co_await Apply(callee, primal);
  Datum tangent;
  if (function.rules.forward) {
    tangent = co_await Apply(function.rules.forward, Datum::pair(primal, tangents(context, level, argument)));
  } else {
    tangent = missing(function.result.tangent(), lacks(context, function, "forward derivative"));
  }
  co_return attach_tangents(level, function.result, result, tangent);
}

// Reverse mode.

Datum as_sources(Tape& tape, const Datum& value) {
  return map_floats(value, [&](const Datum& x) { return tape.source(x); });
}

void add_adjoints(ReversePass& pass, Type type, const Datum& value, const Datum& adjoint) {
  zip_tangent(type, value, adjoint, [&](const Datum& x, const Datum& dx) {
    pass.add_adjoint(x, dx);
    return x;
  });
}

struct Adjoints {
  Datum value;
  bool any_reached = false;
};

Adjoints adjoints(const ReversePass& pass, const Datum& sources) {
  Adjoints found;
  found.value = map_leaves(sources, [&](const Datum& x) {
    Datum adjoint = x.is_float() ? pass.adjoint_of(x) : Datum();
    found.any_reached |= adjoint.is_float();
    return adjoint.is_float() ? adjoint : zero_tangent(x);
  });
  return found;
}

Routine run_reverse(Context& context, types::Derived derived, Datum argument) {
  const Function& of = context.program[derived.of];
  const Operands operands(context, derived, argument);
  Tape tape(context, fresh_depth(argument));
  const Datum input = as_sources(tape, operands.point);
  const Datum output = co_await Apply(derived.of, operands.at(input));

  context.now.in_reverse_pass = true;
  ReversePass pass(context, tape);
  add_adjoints(pass, of.result, output, operands.seed);
  while (true) {
    const std::optional<Tape::RuleCall> call = pass.sweep();
    if (!call) break;
    const Adjoints incoming = adjoints(pass, call->result);
    if (!incoming.any_reached) continue;

    context.now.site = call->site;
    const Function& callee = context.program[call->callee];
    Datum outgoing;
    if (callee.rules.reverse_pass) {
      outgoing = co_await Apply(callee.rules.reverse_pass, Datum::pair(incoming.value, call->record));
    } else if (callee.rules.reverse) {
      const Datum primal = primals(tape.level(), call->argument);
      outgoing = co_await Apply(callee.rules.reverse, Datum::pair(primal, incoming.value));
    } else {
      throw lacks(context, callee, "reverse derivative");
    }
    add_adjoints(pass, callee.argument, call->argument, outgoing);
  }

  Datum gradient = adjoints(pass, input).value;
  if (derived.mode == Mode::kReverse) co_return gradient;
  co_return Datum::pair(primals(tape.level(), output), gradient);
}

Routine follow_reverse_rule(Context& context, FunctionId callee, Tape& tape, Datum argument) {
  const FunctionId forward_pass = context.program[callee].rules.forward_pass;
  const FunctionId primal_function = forward_pass ? forward_pass : callee;
  const Datum output = co_await Apply(primal_function, primals(tape.level(), argument));
  Datum result = as_sources(tape, forward_pass ? output[0] : output);
  tape.record({callee, context.now.site, argument, result, forward_pass ? output[1] : Datum()});
  co_return result;
}

// Sparsity.

Routine run_tracing(Context& context, types::Derived derived, Datum argument) {
  const Operands operands(context, derived, argument);
  Tape tape(context, fresh_depth(argument), /*traces=*/true);
  const Datum output = co_await Apply(derived.of, operands.at(as_sources(tape, operands.point)));
  co_return derived.mode == Mode::kJacobianSparsity ? Sparsity(tape).of_jacobian(output)
                                                    : Sparsity(tape).of_hessian(output);
}

// A rule may connect what the body does not, so all of the result is taken to depend on all of the argument.
Routine trace_densely(Context& context, FunctionId callee, Level level, Datum argument) {
  const Datum result = co_await Apply(callee, primals(level, argument));
  Datum all = Datum::floating(0);
  map_floats(argument, [&](const Datum& x) { return all = compute(context, kCover, all, x); });
  all = compute(context, kMul, all, all);
  co_return map_floats(result, [&](const Datum& y) { return compute(context, kCover, y, all); });
}

Routine run_value(FunctionId of, Datum argument) {
  Datum result = co_await Apply(of, argument);
  co_return result;
}

bool is_external(const Function& function) { return std::holds_alternative<types::External>(function.definition); }
bool has_reverse_rule(const Function& function) { return function.rules.reverse || function.rules.reverse_pass; }

}  // namespace

Routine run_derived(Context& context, types::Derived derived, Datum argument) {
  context.now.in_derivative = true;
  switch (derived.mode) {
    case Mode::kForward: return run_forward(context, derived, std::move(argument));
    case Mode::kReverse:
    case Mode::kValueAndReverse: return run_reverse(context, derived, std::move(argument));
    case Mode::kJacobianSparsity:
    case Mode::kHessianSparsity: return run_tracing(context, derived, std::move(argument));
    case Mode::kValue: return run_value(derived.of, std::move(argument));
  }
  throw InternalError("unknown mode");
}

bool may_follow_rule(const Function& function) {
  return (function.rules.forward || has_reverse_rule(function) || is_external(function)) &&
         function.result.holds(Type::Kind::kFloat);
}

Routine follow_rule(Context& context, FunctionId callee, const Datum& argument) {
  const Function& function = context.program[callee];
  const Level level = innermost_level(argument);
  if (level.tape && level.tape->traces()) return trace_densely(context, callee, level, argument);
  const bool has_rule = level.tape ? has_reverse_rule(function) : static_cast<bool>(function.rules.forward);
  if (level.depth == 0 || !(has_rule || is_external(function))) return {};
  if (level.tape) return follow_reverse_rule(context, callee, *level.tape, argument);
  return follow_forward_rule(context, callee, level, argument);
}

Datum call_external(const Context& context, const Function& function) {
  return missing(function.result, lacks(context, function, "body"));
}

}  // namespace ksc::interp
