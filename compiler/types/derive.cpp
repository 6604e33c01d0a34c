#include "types/derive.h"

#include <functional>
#include <numeric>

#include "support/error.h"
#include "types/function_builder.h"

namespace ksc::types {
namespace {

Function declare_mode(Mode mode, FunctionId id, const Function& of) {
  Function function{.location = of.location, .definition = Derived{mode, id}, .built_in = true};
  const Parameter primal{"x", of.argument};
  const Parameter seed{"d_result", of.result.tangent()};
  switch (mode) {
    case Mode::kForward:
      function.name = spell(of.name, Derivation::kFwd);
      function.parameters = {primal, {"d_x", of.argument.tangent()}};
      function.result = of.result.tangent();
      break;
    case Mode::kReverse:
      function.name = spell(of.name, Derivation::kRev);
      function.parameters = {primal, seed};
      function.result = of.argument.tangent();
      break;
    case Mode::kValueAndReverse:
      function.name = spell(of.name, Derivation::kValueAndGrad);
      function.parameters = {primal, seed};
      function.result = Type::tuple({of.result, of.argument.tangent()});
      break;
    case Mode::kJacobianSparsity:
    case Mode::kHessianSparsity: throw InternalError("only a `lam` has a sparsity pattern");
    case Mode::kValue:
      function.name = of.name;
      function.parameters = of.parameters;
      function.result = of.result;
      break;
  }
  function.argument = argument_type(function.parameters);
  return function;
}

using Pick = std::function<ExprId(ExprId)>;

// A matrix for each vector that `pick` finds in the argument. `gradient(i)` is that of output i, by the whole argument.
ExprId stack_rows(FunctionBuilder& body, Local height, const Pick& gradient, Type picked, const Pick& pick) {
  if (picked.is_plain_tuple()) {
    std::vector<ExprId> parts;
    for (std::size_t k = 0; k < picked.parts().size(); ++k) {
      const auto pick_part = [&](ExprId all) { return body.part(pick(all), k); };
      parts.push_back(stack_rows(body, height, gradient, picked.parts()[k], pick_part));
    }
    return body.tuple(std::move(parts));
  }
  const auto entry = [&](Local at) {
    return body.builtin("index", {body.part(body.use(at), 1), pick(gradient(body.part(body.use(at), 0)))});
  };
  const ExprId size = body.tuple({body.use(height), body.builtin("size", {pick(body.argument())})});
  return body.builtin("build", {size, body.lambda(Type::index(2), entry)});
}

}  // namespace

FunctionId Deriver::derive(Derivation derivation, FunctionId of) {
  const FunctionId hand_written = functions_.find_hand_written(derivation, of);
  return hand_written ? hand_written : generate(derivation, of);
}

FunctionId Deriver::generate(Derivation derivation, FunctionId of) {
  FunctionId& function = generated_[{of, derivation}];
  if (!function) function = make(derivation, of);
  return function;
}

FunctionId Deriver::in_mode(Mode mode, FunctionId of) {
  FunctionId& function = modes_[{of, mode}];
  if (!function) function = add_function(program_, declare_mode(mode, of, program_[of]));
  return function;
}

FunctionId Deriver::make(Derivation derivation, FunctionId of) {
  const Function& function = program_[of];
  const std::string name = spell(function.name, derivation);
  // Programs name the records of the prelude's passes, so those outlast the adoption of a built-in function.
  if (const FunctionId fixed = functions_.find_hand_written(derivation, functions_.original_of(of))) {
    return add_forwarder(program_, name, fixed);
  }

  FunctionBuilder body(program_, name, function.location, function.parameters);
  const auto value = [&] { return body.call(in_mode(Mode::kValue, of), body.argument()); };
  const auto seeded = [&](FunctionId reverse) { return body.call(reverse, body.tuple({body.argument(), body.one()})); };
  // A gradient is `[rev f]` by name, whichever reverse form callers get. Like all derived code, it does not print.
  const FunctionId own_rev = functions_.find_hand_written(Derivation::kRev, of);
  const auto gradient = [&] {
    if (!own_rev) return seeded(in_mode(Mode::kReverse, of));
    // The rule may spell a record as a tuple.
    return body.primitive(Primitive::kRetype, seeded(in_mode(Mode::kValue, own_rev)), function.argument.tangent());
  };

  switch (derivation) {
    case Derivation::kFwd: return in_mode(Mode::kForward, of);
    case Derivation::kRev: return in_mode(Mode::kReverse, of);
    // A function of its own, since a program may write derived forms of both names by hand.
    case Derivation::kSufRev: return add_forwarder(program_, name, in_mode(Mode::kReverse, of));
    case Derivation::kSufFwdPass:
      return body.finish(
          body.tuple({value(), body.primitive(Primitive::kRetype, body.argument(), Type::opaque(function.argument))}));
    case Derivation::kSufRevPass: return make_reverse_pass(of);
    case Derivation::kGrad: return body.finish(gradient());
    case Derivation::kValueAndGrad:
      return body.finish(own_rev ? body.tuple({value(), gradient()}) : seeded(in_mode(Mode::kValueAndReverse, of)));
    case Derivation::kJacobian:
    case Derivation::kValueAndJacobian: {
      std::vector<std::size_t> all(function.parameters.size());
      std::iota(all.begin(), all.end(), 0);
      return jacobians(derivation, of, all);
    }
    case Derivation::kShape: return body.finish(body.primitive(Primitive::kShape, value(), function.result.shape()));
    case Derivation::kCL: return add_forwarder(program_, name, of);
  }
  return {};
}

// The record of a generated forward pass is its argument.
FunctionId Deriver::make_reverse_pass(FunctionId of) {
  const Function& function = program_[of];
  FunctionBuilder body(program_, spell(function.name, Derivation::kSufRevPass), function.location,
                       {{"d_result", function.result.tangent()}, {"record", Type::opaque(function.argument)}});
  const ExprId argument = body.primitive(Primitive::kRetype, body.use(body.parameter(1)), function.argument);
  return body.finish(body.call(in_mode(Mode::kReverse, of), body.tuple({argument, body.use(body.parameter(0))})));
}

// Row i is the gradient of output i alone. A one-hot tangent for all the outputs would multiply the slopes of the
// others by zero, which gives NaN where one is infinite.
FunctionId Deriver::jacobians(Derivation derivation, FunctionId of, const std::vector<std::size_t>& parameters) {
  const Function& function = program_[of];
  FunctionBuilder pick(program_, function.name, function.location,
                       {{"x", function.argument}, {"row", Type::integer()}});
  const FunctionId output =
      pick.finish(pick.builtin("index", {pick.use(pick.parameter(1)), pick.call(of, pick.argument(1))}));

  FunctionBuilder body(program_, spell(function.name, derivation), function.location, function.parameters);
  const auto row = [&](Local i) {
    return body.call(generate(Derivation::kValueAndGrad, output), body.tuple({body.argument(), body.use(i)}));
  };
  const Local height = body.bind(body.builtin("size", {body.call(in_mode(Mode::kValue, of), body.argument())}));
  const Local rows = body.bind(body.builtin("build", {body.use(height), body.lambda(Type::integer(), row)}));
  const auto gradient = [&](ExprId i) {
    return body.part(body.part(body.builtin("index", {i, body.use(rows)}), 1), 0);
  };
  std::vector<ExprId> matrices;
  for (const std::size_t k : parameters) {
    const auto parameter = [&](ExprId all) { return function.parameters.size() == 1 ? all : body.part(all, k); };
    matrices.push_back(stack_rows(body, height, gradient, function.parameters[k].type, parameter));
  }
  const ExprId all = body.argument_of(std::move(matrices));
  if (derivation == Derivation::kJacobian) return body.finish(all);
  // The value comes from the rows, so that the call which gave the height can go.
  const auto element = [&](Local i) { return body.part(body.builtin("index", {body.use(i), body.use(rows)}), 0); };
  return body.finish(
      body.tuple({body.builtin("build", {body.use(height), body.lambda(Type::integer(), element)}), all}));
}

}  // namespace ksc::types
