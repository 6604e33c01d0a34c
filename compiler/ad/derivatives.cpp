#include "ad/derivatives.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "ad/linear_calls.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

using Types = std::vector<ir::Type>;

void append(Types& types, const Types& more) { types.insert(types.end(), more.begin(), more.end()); }

}  // namespace

Derivatives::Derivatives(ir::Module& module, Checkpointing checkpointing)
    : module_(module), checkpointing_(checkpointing), order_limit_(INT_MAX) {
  // A function that reaches its own derivative needs every order of it, unless a hand-written rule cuts the cycle.
  constexpr int kOrdersInACycle = 6;
  const ir::CallGraph graph(module);
  for (const FunctionId function : graph.functions()) {
    if (graph.reaches_recursion(function)) recursive_.insert(function);
    const auto calls_partner = [&](const Inst& inst) {
      return inst.callee && inst.callee != function && graph.in_one_cycle(function, inst.callee);
    };
    if (graph.is_recursive(function) && !ir::contains(module[function].body, calls_partner))
      alone_in_cycle_.insert(function);
    const auto closes_cycle = [&](const Inst& inst) {
      return is_derivative(inst) && graph.in_one_cycle(function, inst.callee);
    };
    if (ir::contains(module[function].body, closes_cycle)) order_limit_ = kOrdersInACycle;
  }
}

int Derivatives::order_of(FunctionId function) const {
  const auto request = requests_.find(function);
  return request == requests_.end() ? 0 : 1 + order_of(request->second.source);
}

Passes Derivatives::request(Request wanted, Location site, const std::function<Passes(const ir::Signature&)>& declare) {
  Passes& made = known_[{wanted.kind, wanted.source, wanted.pattern, site.file, site.offset}];
  if (made.forward) return made;
  if (order_of(wanted.source) >= order_limit_) {
    FunctionId source = wanted.source;
    while (requests_.contains(source)) source = requests_.at(source).source;
    throw UserError(
        fmt::format(
            "`{}` calls its own derivative, so it would need derivatives of every order; `--backend interp` can run it",
            module_[source].name),
        module_[source].location);
  }
  ir::Signature source = module_[wanted.source];
  source.rules = {};
  made = wanted.made = declare(source);
  for (const FunctionId function : {made.forward, made.reverse}) {
    if (!function || function == wanted.source) continue;
    requests_.emplace(function, wanted);
    untidy_.insert(function);
    if (may_recurse(wanted.source)) recursive_.insert(function);
  }
  return made;
}

FunctionId Derivatives::forward(FunctionId source, const Pattern& pattern) {
  const auto declare = [&](ir::Signature signature) {
    signature.name = "[fwd " + signature.name + "]";
    for (const ir::Type type : select(signature.params, pattern.params))
      signature.params.push_back(tangent_type(type, pattern.tracing));
    for (const ir::Type type : select(signature.results, pattern.results))
      signature.results.push_back(tangent_type(type, pattern.tracing));
    return Passes{module_.declare(std::move(signature)), {}};
  };
  return request({Kind::kForward, source, pattern}, {}, declare).forward;
}

FunctionId Derivatives::reverse(FunctionId source, const Pattern& pattern, Location site) {
  const auto declare = [&](const ir::Signature& primal) {
    ir::Signature signature{"[rev " + primal.name + "]", site, primal.params, primal.results};
    append(signature.params, select(primal.results, pattern.results));
    append(signature.results, select(primal.params, pattern.params));
    return Passes{module_.declare(std::move(signature)), {}};
  };
  const bool checks_shapes =
      std::ranges::any_of(select(module_[source].results, pattern.results), &ir::Type::is_tensor);
  return request({Kind::kReverse, source, pattern}, checks_shapes ? site : Location(), declare).forward;
}

Passes Derivatives::passes(FunctionId source, const Pattern& pattern) {
  const auto declare = [&](const ir::Signature& primal) {
    ir::Signature first{"[suffwdpass " + primal.name + "]", primal.location, primal.params, primal.results};
    first.results.push_back(ir::kRecord);
    ir::Signature second{"[sufrevpass " + primal.name + "]", primal.location, primal.params, {}};
    std::erase_if(second.params, [](ir::Type type) { return type.is_ref; });
    const bool has_no_tape = checkpointing() != Checkpointing::kStore && alone_in_cycle_.contains(source) &&
                             !untidy_.contains(source) && is_linear_in_its_calls(module_[source], source);
    if (!has_no_tape) second.params.push_back(ir::kRecord);
    append(second.params, select(primal.results, pattern.results));
    for (const ir::Type type : select(primal.params, pattern.params)) {
      if (type.is_tensor()) second.params.push_back(type.as_ref(!type.is_ref));
      if (!type.is_tensor()) second.results.push_back(type);
    }
    if (has_no_tape) append(second.results, primal.results);
    const FunctionId forward_pass = has_no_tape ? source : module_.declare(std::move(first));
    return Passes{forward_pass, module_.declare(std::move(second)), has_no_tape};
  };
  return request({Kind::kPasses, source, pattern}, {}, declare);
}

Values missing_derivative(Builder& builder, const Inst& inst, std::string_view mode, Values inputs,
                          const Types& types) {
  const Value text =
      inst.op == Op::kMissing
          ? inst.text
          : Value::string(fmt::format("`{}` has no {} derivative",
                                      builder.module().externals[static_cast<std::size_t>(inst.external)].name, mode));
  return builder.emit({.op = Op::kMissing, .text = text}, std::move(inputs), types);
}

Values unpack_tangents(Builder& builder, Value record, const Types& types, const Builder::MakeRegion& zeros) {
  return builder.branch(builder.scalar(Prim::kIsEmpty, {record}), zeros,
                        [&] { return builder.emit({.op = Op::kUnpack}, {record}, types); });
}

Values differentiable(ValueSpan values) {
  Values chosen = ir::to_values(values);
  std::erase_if(chosen, [](Value value) { return !value.type().is_differentiable(); });
  return chosen;
}

}  // namespace ksc::ad
