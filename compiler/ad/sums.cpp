#include "ad/sums.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "ir/call_graph.h"
#include "ir/rewriter.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

using namespace ir;

// Of instructions, past which calls are not followed: a call tree can be exponential in a program's length.
constexpr int kMostVisited = 100'000;
// Of values in one expression, which sharing can make exponential too.
constexpr int kMostOperands = 64;
constexpr std::int64_t kAssumedTrips = 64;

// The reverse pass may round what it recomputes otherwise than the forward pass did. A kept sum then looks merely
// reordered. But a kept maximum, or a sum over the terms that equal something, could fail to match its own terms.
bool tests_float_equality(const Inst& loop) {
  return contains(loop, [](const Inst& inst) {
    return (inst.is(Prim::kEq) || inst.is(Prim::kNe)) && inst.operands[0].type() == kFloat;
  });
}

// Adds the loop indices that the value is made from. False if it may also depend on how a Float was rounded.
bool gather_indices(Value value, ValueSet& indices, int& budget) {
  if (loop_of_index(value) != nullptr) return indices.insert(value), true;
  const Inst* def = value.def();
  if (def == nullptr) return value.binder() == nullptr;
  if (def->op == Op::kSize) return true;
  const bool is_exact = def->op == Op::kIndex || (def->op == Op::kScalar && value.type() != kFloat);
  return is_exact && --budget > 0 &&
         std::ranges::all_of(def->operands, [&](Value operand) { return gather_indices(operand, indices, budget); });
}

// Copies the function with its calls inlined, since it is a builder that tracks sizes.
class SumFinder : public Rewriter {
 public:
  SumFinder(Builder& scratch, const CallGraph& graph) : Rewriter(scratch), graph_(graph) {}

  std::vector<Sum> sums;

 private:
  // The trips of the deepest chain of loops in some code.
  struct Nest {
    int depth = 0;
    Formula trips = Formula::of_constant(1);
  };

  void visit(const Inst& inst) override {
    ++visited_;
    if (inst.op == Op::kCall && can_follow(inst.callee)) {
      around_.push_back(&inst);
      bind_all(inst.results, splice(builder.module()[inst.callee].body, map_all(inst.operands)));
      return around_.pop_back();
    }
    if (inst.op == Op::kLoop) return visit_loop(inst);
    // Inside a branch, its condition is a constant.
    if (inst.op == Op::kIf) conditions_[&inst] = map(inst.operands[0]);
    around_.push_back(&inst);
    copy(inst);
    around_.pop_back();
    if (inst.op == Op::kAddTo) note_addition(root_of(map(inst.operands[0])));
    if (inst.op == Op::kFreeze) visit_freeze(inst);
  }

  bool can_follow(FunctionId callee) const {
    return visited_ < kMostVisited && !graph_.is_recursive(callee) && !builder.module()[callee].rules.any();
  }

  void visit_loop(const Inst& loop) {
    const Formula count = trips_of(loop);
    Nest earlier = std::exchange(nest_, {});
    around_.push_back(&loop);
    copy(loop);
    around_.pop_back();
    nest_ = {nest_.depth + 1, Formula::of(Prim::kMul, {count, nest_.trips})};
    if (!loop.is_sequential() && !tests_float_equality(loop)) {
      for (std::size_t k = 0; k < loop.results.size(); ++k) {
        if (loop.loop->outputs[k].combine == Combine::kSum && loop.results[k].type() == kFloat)
          add(loop.results[k], nest_.trips);
      }
    }
    if (earlier.depth >= nest_.depth) nest_ = std::move(earlier);
  }

  void note_addition(Value ref) {
    Nest nest;
    for (const Inst* outer : around_) {
      if (outer->op == Op::kLoop && map(outer->index()).depth() > ref.depth())
        nest = {nest.depth + 1, Formula::of(Prim::kMul, {trips_of(*outer), nest.trips})};
    }
    if (nest.depth > additions_[ref].depth) additions_[ref] = std::move(nest);
  }

  void visit_freeze(const Inst& freeze) {
    const Type type = freeze.result().type();
    Nest nest = lookup(additions_, map(freeze.operands[0]));
    if (type.scalar != Scalar::kFloat || !type.is_dense() || nest.depth <= type.axes) return;
    for (const Value size : builder.sizes(map(freeze.result())))
      nest.trips = Formula::of(Prim::kDiv, {nest.trips, estimate(size)});
    add(freeze.result(), nest.trips);
  }

  void add(Value value, const Formula& terms) {
    Sum sum{.path = {{}}, .value = value, .terms = terms};
    Values indices;
    Values sizes;
    for (const Inst* outer : around_) {
      if (outer->op == Op::kCall) {
        sum.path.back().inst = outer;
        sum.path.emplace_back();
      } else if (outer->op == Op::kLoop && !outer->loop->is_conditional && outer->combiner() == nullptr) {
        sum.path.back().indices.push_back(outer->index());
        indices.push_back(outer->index());
        sizes.push_back(map(outer->count()));
      } else if (outer->op == Op::kIf) {
        // Both passes must take the same branch.
        ValueSet compared;
        int budget = kMostOperands;
        if (!gather_indices(conditions_.at(outer), compared, budget)) return;
        sum.is_square |= compared.size() > 1;
      } else {
        return;
      }
    }
    sum.path.back().inst = value.def();
    if (value.type().is_tensor()) append(sizes, builder.sizes(map(value)));
    // A callee is given a row of the kept tensor, and a scalar is none.
    if (sum.path.size() > 1 && sum.path.back().indices.empty() && !value.type().is_tensor()) return;
    if (sizes.empty()) sizes.push_back(Value::integer(1));
    sum.is_square |= ValueSet(sizes.begin(), sizes.end()).size() < sizes.size();
    if (describe_sizes(sum, indices, sizes)) sums.push_back(std::move(sum));
  }

  bool describe_sizes(Sum& sum, const Values& indices, const Values& sizes) {
    Value layer;
    for (const Value size : sizes) {
      int budget = kMostOperands;
      std::optional<Formula> formula = formula_of(size, layer, budget);
      if (!formula) return false;
      sum.sizes.push_back(std::move(*formula));
    }
    if (!layer) return true;
    // To come first, its loop must be the outermost one or in the same function as that.
    const Values& first = std::ranges::find(sum.path, false, [](auto& step) { return step.indices.empty(); })->indices;
    const auto found = std::ranges::find(first, layer, [&](Value index) { return map(index); });
    if (found == first.end()) return false;
    const auto position = std::ranges::find(indices, *found) - indices.begin();
    std::rotate(sum.sizes.begin(), sum.sizes.begin() + position, sum.sizes.begin() + position + 1);
    sum.layer = *found;
    return true;
  }

  // Sets `layer` to the one loop index by which it may pick the boxes of parameters.
  std::optional<Formula> formula_of(Value value, Value& layer, int& budget) const {
    if (--budget < 0 || (value.type() != kInt && value.type() != kBool)) return std::nullopt;
    if (value.is_constant()) return Formula::of_constant(value.as_integer());
    if (const auto parameter = parameter_of(value)) return Formula::of_parameter(*parameter);
    if (const Inst* size = def_if(value, Op::kSize)) {
      if (const auto parameter = parameter_of(size->operands[0])) return Formula::of_size(*parameter, size->axis);
      const Inst* box = def_if(size->operands[0], Op::kIndex);
      const auto stack = box != nullptr ? parameter_of(box->operands[0]) : std::nullopt;
      if (!stack || loop_of_index(box->operands[1]) == nullptr || (layer && layer != box->operands[1]))
        return std::nullopt;
      layer = box->operands[1];
      return Formula::of_size(*stack, size->axis + 1);
    }
    const Inst* scalar = def_if(value, Op::kScalar);
    if (scalar == nullptr) return std::nullopt;
    Formula operation = Formula::of(scalar->prim, {});
    for (const Value operand : scalar->operands) {
      std::optional<Formula> part = formula_of(operand, layer, budget);
      if (!part) return std::nullopt;
      operation.operands.push_back(std::move(*part));
    }
    return operation;
  }

  Formula estimate(Value count) const {
    Value layer;
    int budget = kMostOperands;
    return formula_of(count, layer, budget).value_or(Formula::of_constant(kAssumedTrips));
  }

  Formula trips_of(const Inst& loop) {
    return loop.loop->is_conditional ? Formula::of_constant(kAssumedTrips) : estimate(map(loop.count()));
  }

  std::optional<std::size_t> parameter_of(Value value) const {
    const auto found = std::ranges::find(builder.params(), value);
    if (found == builder.params().end()) return std::nullopt;
    return found - builder.params().begin();
  }

  const CallGraph& graph_;
  std::vector<const Inst*> around_;  // The loops, branches, calls and so on that lead here.
  Nest nest_;                        // Of the current loop's body so far.
  ValueMap<Nest> additions_;         // Into each accumulator.
  std::unordered_map<const Inst*, Value> conditions_;
  int visited_ = 0;
};

}  // namespace

Type Sum::type() const {
  return {.scalar = Scalar::kFloat, .axes = static_cast<std::uint8_t>(sizes.size()), .boxed = layer ? 2U : 0U};
}

std::vector<Sum> find_sums(Module& module, FunctionId function) {
  const CallGraph graph(module, {function});
  Function scratch{Signature(module[function])};
  Builder builder(module, scratch);
  SumFinder finder(builder, graph);
  finder.splice(module[function].body, builder.params());
  return std::move(finder.sums);
}

}  // namespace ksc::ad
