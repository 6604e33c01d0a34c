// Reads through an alias from its sources. See Note [Aliases].
#include <algorithm>
#include <map>

#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/aliases/sources.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// For each function that returns its parameters, a copy that also says which.
using Variants = std::map<FunctionId, FunctionId>;

// A parameter's tag is its position, and this is that of what a function has made.
constexpr std::int64_t kMadeByCallee = -1;
constexpr std::size_t kMostCallSites = 16;

// Which tensor a value is, at run time. A source with k more axes than the value takes the last k positions.
struct Route {
  Value tag;
  Values positions;
};

std::size_t extra_axes(Value source, Type type) { return static_cast<std::size_t>(source.type().axes - type.axes); }

std::size_t count_positions(const Sources& sources, Type type) {
  std::size_t most = 0;
  for (const Value source : sources.outer) most = std::max(most, extra_axes(source, type));
  return most;
}

Values resized(const Values& positions, std::size_t count) {
  Values padded(count - std::min(count, positions.size()), Value::integer(0));
  append(padded, ValueSpan(positions).last(count - padded.size()));
  return padded;
}

// The alias stays, to give its sizes and to die. These go with it: the tag, the positions, and an own source.
std::vector<Type> escort_types(const Sources& sources, Type type) {
  std::vector<Type> types(1 + count_positions(sources, type), kInt);
  if (sources.has_own) types.push_back(type);
  return types;
}

class Tracer : public Rewriter {
 public:
  Tracer(Builder& target, const Aliases& aliases, const Variants& variants)
      : Rewriter(target), aliases_(aliases), variants_(variants) {}

  Values run(FunctionId id, bool is_variant) {
    const Region& body = builder.module()[id].body;
    for (const Value param : body.params) tag_of(param);
    bind_all(body.params, builder.params());
    for (const Inst* inst : body.insts) rewrite(*inst);
    Values yields;
    Values escorts;
    for (const Value yield : body.yields) {
      const std::optional<Sources> sources = is_variant ? aliases_.of_result(id, yields.size()) : std::nullopt;
      yields.push_back(sources ? original(yield) : map(yield));
      if (sources) append(escorts, escort(yield, *sources, Value::integer(kMadeByCallee), yield.type()));
    }
    append(yields, escorts);
    return yields;
  }

  // For a use of the whole tensor, which makes the choice anew.
  Value map(Value old) override {
    if (!is_routed(old)) return original(old);
    if (const Value tensor = chosen_for_sweep(old)) return tensor;
    if (is_direct(old) && original(aliases_.base_of(old)).depth() == builder.depth()) return original(old);
    const Value tensor = choose(old, aliases_.roots_of(old), [](Value source) { return Values{source}; }).front();
    // This cannot fail. It tells the builder that loops over the one size run over the other.
    for (int axis = 0; axis < std::min(old.type().rank(), tensor.type().rank()); ++axis)
      check_same_size(builder, builder.size(tensor, axis), size_of(old, axis));
    return tensor;
  }

 private:
  using Use = std::function<Values(Value source)>;

  Value original(Value old) { return Rewriter::map(old); }
  bool is_routed(Value old) const { return has_dense_adjoint(old) && aliases_.base_of(old); }

  // Whether branches alone have made the alias, so that its adjoint costs one pass over it for each time it is made.
  bool is_direct(Value old) const {
    const Value base = aliases_.base_of(old);
    return !base || direct_.contains(base);
  }

  Value tag_of(Value root) { return tags_.try_emplace(root, Value::integer(std::ssize(tags_))).first->second; }

  Route route_of(Value old) {
    if (aliases_.find(old) != nullptr) return routes_.at(old);
    if (!viewed_by(old)) return {tag_of(old), {}};
    Route route = route_of(viewed_by(old));
    if (old.def()->op == Op::kIndex) route.positions.push_back(map(old.def()->operands[1]));
    return route;
  }

  // Branches to a use of whichever of those roots the value is.
  Values choose(Value old, ValueSpan roots, const Use& use) {
    const Route route = route_of(old);
    const auto first = [&] {
      const Value root = roots.front();
      const Value source = aliases_.find(root) != nullptr ? own_sources_.at(root) : original(root);
      return use(index_all(builder, source, ValueSpan(route.positions).last(extra_axes(root, old.type()))));
    };
    if (roots.size() == 1) return first();
    return builder.branch(builder.eq(route.tag, tag_of(roots.front())), first,
                          [&] { return choose(old, roots.subspan(1), use); });
  }

  Value chosen_for_sweep(Value old) {
    if (const Value tensor = lookup(swept_, old); tensor || aliases_.find(old) != nullptr) return tensor;
    const Value whole = chosen_for_sweep(viewed_by(old));
    return whole && old.def()->op == Op::kIndex ? builder.index(whole, map(old.def()->operands[1])) : whole;
  }

  bool needs_choice(Value old) { return is_routed(old) && !chosen_for_sweep(old); }

  Value size_of(Value old, int axis) {
    if (is_direct(old) || builder.known_size(original(old), axis)) return builder.size(original(old), axis);
    return choose(old, aliases_.roots_of(old), [&](Value source) { return Values{builder.size(source, axis)}; })
        .front();
  }

  // What goes with `old` into an alias that has those sources.
  Values escort(Value old, const Sources& target, Value own_tag, Type type) {
    const Route route = route_of(old);
    const Values roots = aliases_.roots_of(old);
    Values inner = roots;
    std::erase_if(inner, [&](Value root) { return std::ranges::count(target.outer, root) > 0; });
    Value is_own = Value::boolean(inner.size() == roots.size());
    for (const Value root : inner) is_own = builder.either(is_own, builder.eq(route.tag, tag_of(root)));
    Values values = {builder.select(is_own, own_tag, route.tag)};
    append(values, resized(route.positions, count_positions(target, type)));
    if (!target.has_own) return values;
    const auto own = [&] { return choose(old, inner, [](Value source) { return Values{source}; }); };
    const auto empty = [&] { return Values{Value::zero(type)}; };
    values.push_back(builder.convert((inner.empty() ? empty() : builder.branch(is_own, own, empty)).front(), type));
    return values;
  }

  Values escort(Value old, Value alias) { return escort(old, *aliases_.find(alias), tag_of(alias), alias.type()); }

  // Takes an escort from the front.
  static ValueSpan take(ValueSpan& escorts, const Sources& sources, Type type) {
    const ValueSpan taken = escorts.first(escort_types(sources, type).size());
    escorts = escorts.subspan(taken.size());
    return taken;
  }

  void bind_escort(Value alias, ValueSpan values) {
    const bool has_own = aliases_.find(alias)->has_own;
    if (has_own) own_sources_[alias] = values.back();
    routes_[alias] = {values.front(), {values.begin() + 1, values.end() - (has_own ? 1 : 0)}};
  }

  // `copies` has one for each of `olds`, and then the escorts. Gives what is left.
  ValueSpan bind_escorted(ValueSpan olds, ValueSpan copies) {
    bind_all(olds, copies);
    ValueSpan escorts = copies.subspan(olds.size());
    for (const Value old : olds) {
      if (const Sources* sources = aliases_.find(old)) bind_escort(old, take(escorts, *sources, old.type()));
    }
    return escorts;
  }

  // What to yield for `inputs` to become `targets`.
  Values pass_escorted(ValueSpan inputs, ValueSpan targets) {
    Values yields;
    Values escorts;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const bool is_traced = aliases_.find(targets[k]) != nullptr;
      yields.push_back(is_traced ? original(inputs[k]) : map(inputs[k]));
      if (is_traced) append(escorts, escort(inputs[k], targets[k]));
    }
    append(yields, escorts);
    return yields;
  }

  void visit_regions(const Inst& inst) {
    const auto region = [&](std::size_t k) {
      for (const Inst* inner : inst.regions[k].insts) rewrite(*inner);
      return pass_escorted(inst.regions[k].yields, inst.results);
    };
    Values results;
    if (inst.op == Op::kIf) {
      results = builder.branch(
          map(inst.operands[0]), [&] { return region(0); }, [&] { return region(1); });
    } else {
      Inst& checkpoint = builder.enclose(inst, {});
      results = builder.finish(checkpoint,
                               types_of(builder.add_region(checkpoint, {}, [&](ValueSpan) { return region(0); })));
    }
    bind_escorted(inst.results, results);
    for (std::size_t k = 0; k < inst.results.size(); ++k) {
      const auto yields_direct = [&](const Region& branch) { return is_direct(branch.yields[k]); };
      if (std::ranges::all_of(inst.regions, yields_direct)) direct_.insert(inst.results[k]);
    }
  }

  void stack_outputs(const Inst& loop, Iteration& iteration) {
    Values escorts;
    for (std::size_t k = 0; k < loop.loop->outputs.size(); ++k) {
      const Value row = loop.output_yields()[k];
      const std::optional<Sources> sources = aliases_.of_rows(loop.output_results()[k]);
      Output output = loop.loop->outputs[k];
      output.row_sizes = map_all(output.row_sizes);
      output.keeps_boxes |= sources.has_value();
      iteration.add(sources ? original(row) : map(row), std::move(output));
      if (sources) append(escorts, escort(row, *sources, Value::integer(0), row.type()));
    }
    for (const Value value : escorts) iteration.add(value, {});
  }

  void visit_loop(const Inst& loop) {
    const ValueSpan finals = ValueSpan(loop.results).first(loop.carried_count());
    for (std::size_t k = 0; k < finals.size(); ++k) tags_[finals[k]] = tag_of(loop.carried()[k]);
    Values initial = pass_escorted(loop.initial(), loop.carried());
    for (std::size_t k = 0; k < finals.size(); ++k) initial[k] = builder.convert(initial[k], finals[k].type());
    const auto body = [&](Value index, ValueSpan carried) {
      bind(loop.index(), index);
      bind_escorted(loop.carried(), carried);
      for (const Inst* inner : loop.body().insts) rewrite(*inner);
      Iteration iteration{pass_escorted(loop.next(), loop.carried())};
      stack_outputs(loop, iteration);
      if (loop.loop->is_conditional) iteration.proceed = map(loop.body().yields.back());
      return iteration;
    };
    const Values results = builder.loop(map(loop.count()), initial, body, form_of(loop));
    const ValueSpan outputs = bind_escorted(finals, results);
    bind_all(loop.output_results(), outputs);
    ValueSpan escorts = outputs.subspan(loop.output_results().size());
    for (const Value stack : loop.output_results()) {
      if (const std::optional<Sources> sources = aliases_.of_rows(stack))
        stacked_escorts_[stack] = to_values(take(escorts, *sources, stack.type().row()));
    }
  }

  // The escort of a row of a literal or of a stack.
  Values escort_of_row(const Inst& index) {
    const Value position = map(index.operands[1]);
    const Inst* literal = def_if(index.operands[0], Op::kLiteral);
    Values values =
        literal != nullptr ? escort(literal->operands[0], index.result()) : stacked_escorts_.at(index.operands[0]);
    if (literal == nullptr) {
      for (Value& value : values) value = builder.index(value, position);
      return values;
    }
    for (std::size_t row = 1; row < literal->operands.size(); ++row) {
      const Value is_row = builder.eq(position, Value::integer(static_cast<std::int64_t>(row)));
      const Values other = escort(literal->operands[row], index.result());
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = builder.select(is_row, other[k], values[k]);
    }
    return values;
  }

  void visit_index(const Inst& index) {
    const Value tensor = index.operands[0];
    const auto read = [&](Value source) { return Values{builder.index(source, map(index.operands[1]))}; };
    if (aliases_.find(index.result()) != nullptr) bind_escort(index.result(), escort_of_row(index));
    if (index.result().type().is_tensor()) return bind_all(index.results, read(original(tensor)));
    bind_all(index.results, needs_choice(tensor) ? choose(tensor, aliases_.roots_of(tensor), read) : read(map(tensor)));
  }

  // Makes a call for each choice of the remaining arguments, so that the callee adds into the sources' accumulators.
  Values call_each_choice(const Inst& call, FunctionId callee, Values arguments, std::size_t sites) {
    if (arguments.size() == call.operands.size()) return builder.call(callee, arguments);
    const Value operand = call.operands[arguments.size()];
    const Values roots = needs_choice(operand) ? aliases_.roots_of(operand) : Values();
    const bool branches = !roots.empty() && sites * roots.size() <= kMostCallSites;
    const auto pass = [&](Value argument) {
      Values more = arguments;
      more.push_back(argument);
      return call_each_choice(call, callee, std::move(more), branches ? sites * roots.size() : sites);
    };
    return branches ? choose(operand, roots, pass) : pass(map(operand));
  }

  // From the callee's escort of a result, which speaks of its parameters, to the caller's.
  Values escort_of_result(const Inst& call, Value result, const Sources& returned, ValueSpan theirs) {
    const Values& params = builder.module()[call.callee].body.params;
    const std::size_t count = count_positions(*aliases_.find(result), result.type());
    const ValueSpan inside = theirs.subspan(1, count_positions(returned, result.type()));
    Values values(1 + count, Value::integer(0));
    values.front() = tag_of(result);
    for (const Value param : returned.outer) {
      const auto position = std::ranges::find(params, param) - params.begin();
      Route route = route_of(call.operands[static_cast<std::size_t>(position)]);
      append(route.positions, inside.last(extra_axes(param, result.type())));
      Values passed = {route.tag};
      append(passed, resized(route.positions, count));
      const bool is_default = !returned.has_own && param == returned.outer.front();
      const Value is_it = is_default ? Value::boolean(true) : builder.eq(theirs.front(), Value::integer(position));
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = builder.select(is_it, passed[k], values[k]);
    }
    if (returned.has_own) values.push_back(theirs.back());
    return values;
  }

  void visit_call(const Inst& call) {
    const bool is_traced =
        std::ranges::any_of(call.results, [&](Value result) { return aliases_.find(result) != nullptr; });
    const Values results = call_each_choice(call, is_traced ? variants_.at(call.callee) : call.callee, {}, 1);
    bind_all(call.results, results);
    ValueSpan escorts = ValueSpan(results).subspan(call.results.size());
    for (std::size_t k = 0; is_traced && k < call.results.size(); ++k) {
      const std::optional<Sources> returned = aliases_.of_result(call.callee, k);
      if (!returned) continue;
      const Value result = call.results[k];
      const ValueSpan theirs = take(escorts, *returned, result.type());
      if (aliases_.find(result) != nullptr) bind_escort(result, escort_of_result(call, result, *returned, theirs));
    }
  }

  void dispatch(const Inst& inst) {
    if (inst.op == Op::kIf || inst.op == Op::kCheckpoint) return visit_regions(inst);
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIndex) return visit_index(inst);
    if (inst.op == Op::kCall) return visit_call(inst);
    if (inst.op == Op::kRebox) return bind(inst.result(), original(inst.operands[0]));
    if (inst.op == Op::kSize && is_routed(inst.operands[0]))
      return bind(inst.result(), size_of(inst.operands[0], inst.axis));
    copy(inst);
  }

  // What is swept is chosen once, ahead of the loops, which then stay fit for lanes and matrix products.
  void visit(const Inst& inst) override {
    Values chosen;
    for (const Value tensor : aliases_.sweeps().by(inst)) {
      if (!needs_choice(tensor)) continue;
      swept_.emplace(tensor, map(tensor));
      chosen.push_back(tensor);
    }
    dispatch(inst);
    for (const Value tensor : chosen) swept_.erase(tensor);
  }

  const Aliases& aliases_;
  const Variants& variants_;
  // All are keyed by old values.
  ValueMap<Value> tags_;
  ValueMap<Route> routes_;
  ValueMap<Value> own_sources_;
  ValueMap<Values> stacked_escorts_;
  ValueMap<Value> swept_;
  ValueSet direct_;
};

Variants declare_variants(Module& module, const std::vector<FunctionId>& functions, const Aliases& aliases) {
  Variants variants;
  for (const FunctionId id : functions) {
    Signature signature = module[id];
    for (std::size_t k = 0; k < module[id].results.size(); ++k) {
      if (const std::optional<Sources> sources = aliases.of_result(id, k))
        std::ranges::copy(escort_types(*sources, module[id].results[k]), std::back_inserter(signature.results));
    }
    if (signature.results != module[id].results) variants.emplace(id, module.declare(std::move(signature)));
  }
  return variants;
}

}  // namespace

bool trace_aliases(const Unit& unit) {
  Module& module = unit.module;
  const std::vector<FunctionId> functions = reversed_functions(unit);
  const Aliases aliases(unit, functions);
  if (!aliases.any()) return false;
  const Variants variants = declare_variants(module, functions, aliases);
  const auto define = [&](Function& target, FunctionId source, bool is_variant) {
    Builder builder(module, target);
    builder.finish(Tracer(builder, aliases, variants).run(source, is_variant));
  };
  for (const auto& [source, variant] : variants) define(module[variant], source, true);
  // The analysis speaks of the old bodies, which stay until all are rewritten.
  std::deque<Function> rewritten;
  for (const FunctionId id : functions) define(rewritten.emplace_back(Signature(module[id])), id, false);
  for (std::size_t k = 0; k < functions.size(); ++k) module[functions[k]] = std::move(rewritten[k]);
  return true;
}

}  // namespace ksc::opt
