// The cost model. Costs are in additions. Which loop of a nest is best in lanes often turns on sizes that only the run
// will know: three coordinates or three thousand features. So each choice is tried with short and with long counts, and
// if neither way will do for both, the nest is compiled both ways and picks one when it runs.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "analysis/trip_counts.h"
#include "cpu/lane_analysis.h"
#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;

using namespace analysis;

constexpr std::int64_t kLanes = kCpuTarget.usual_lanes;

bool is_longer_than(const Inst& loop, std::int64_t trips) {
  return !loop.count().is_constant() || loop.count().as_integer() > trips;
}

// The cost of one pass over a region with every lane at work.
class VectorCost {
 public:
  VectorCost(const LaneAnalysis& lanes, int registers) : lanes_(lanes), registers_(registers) {}

  Cost of(const Region& region) {
    return cost_of(region, [&](const Inst& inst) { return price(inst); });
  }

 private:
  // Along ragged rows all lanes wait for the longest, which is taken to be twice the mean. A gather there
  // also pays for its mask. The lanes' addresses of one short row that is looked up stay in registers, but no more.
  double unevenness(const Inst& access) {
    if (lanes_.address(access) != Variation::kVarying) return 1;
    if (const Inst* row = access.operands[1].is_constant() ? def_if(access.operands[0], Op::kIndex) : nullptr) {
      if (!first_lookup_) first_lookup_ = row->operands[1];
      return row->operands[1] == first_lookup_ ? 1 : tuning.lanes.further_lookup;
    }
    const Loops along = loops_in(affine(access.operands[1]));
    if (along.empty() || lanes_[along.back()->count()] != Variation::kVarying) return 1;
    return staged_.contains(&access) ? 2 : 3;
  }

  Cost of_access(const Inst& inst) {
    if (inst.op == Op::kIndex && inst.result().type().is_tensor()) {
      if (!lanes_.is_packed(inst)) return 0;
      const double each = lanes_.address(inst) == Variation::kVarying ? tuning.lanes.per_lane_access * kLanes
                                                                      : tuning.lanes.staged_access;
      return Cost::repeated(lanes_.packing(inst).length, 1, (inst.result().type().is_ref ? 2 : 1) * each);
    }
    const double touches = (inst.op == Op::kAddTo ? 2 : 1) * unevenness(inst);
    if (staged_.contains(&inst)) return touches * tuning.lanes.staged_access;
    switch (lanes_.address(inst)) {
      case Variation::kUniform:
        return inst.op == Op::kIndex ? 1.0 / registers_ : 1 + tuning.lanes.across_lanes / registers_;
      case Variation::kConsecutive:
      case Variation::kPrivate: return touches;
      case Variation::kStrided:
      case Variation::kVarying: return touches * (tuning.lanes.per_lane_access * kLanes);
    }
    return 0;
  }

  std::optional<Cost> price(const Inst& inst) {
    for (const Inst* access : inst.loop ? lanes_.staged_accesses(inst) : std::vector<const Inst*>())
      staged_.insert(access);
    if (inst.op == Op::kIndex || inst.op == Op::kAddTo || inst.op == Op::kStore) return of_access(inst);
    if (inst.op == Op::kScalar) {
      const PrimInfo& prim = info(inst.prim);
      if (lanes_[inst.result()] != Variation::kVarying) return prim.cost / static_cast<double>(registers_);
      const bool has_simd = prim.has_simd && !(inst.is(Prim::kDiv) && inst.result().type() == kInt);
      return static_cast<double>(has_simd || (inst.is(Prim::kPowInt) && lanes_.is_uniform(inst.operands[1]))
                                     ? prim.cost
                                     : (prim.cost + 1) * kLanes);
    }
    return std::nullopt;
  }

  const LaneAnalysis& lanes_;
  int registers_;
  std::unordered_set<const Inst*> staged_;
  Value first_lookup_;
};

bool stages_rows(const Inst& loop, const LaneAnalysis& lanes) {
  return contains(loop.body(), [&](const Inst& inner) {
    return inner.loop ? !lanes.staged_accesses(inner).empty() : inner.op == Op::kIndex && lanes.is_packed(inner);
  });
}

// Several registers at once hide the latency of a sum, and share what is loaded for all lanes alike.
int choose_registers(const Inst& loop, const LaneAnalysis& lanes) {
  // All would wait for the slowest lane.
  if (contains(loop.body(), [](const Inst& inner) { return inner.loop && inner.loop->is_conditional; })) return 1;
  const double body = estimate_cost(loop.body(), 1);
  // A staged row takes about as long to arrive.
  bool has_long_loop = stages_rows(loop, lanes);
  bool has_heavy_step = false;
  std::size_t sums = loop.results.size();
  walk(loop.body(), [&](const Inst& inner) {
    if (inner.op != Op::kLoop || !(is_longer_than(inner, kLanes) || contains_op(inner.body(), Op::kLoop))) return;
    has_long_loop = true;
    has_heavy_step |= inner.is_sequential() && estimate_cost(inner.body(), 1) > tuning.lanes.heavy_step;
    sums = std::max(sums, inner.results.size());
  });
  const bool waits_on_sums = has_long_loop ? body <= tuning.lanes.largest_copied_body
                                           : !loop.results.empty() && body <= tuning.lanes.light_body;
  int registers =
      waits_on_sums && is_longer_than(loop, tuning.lanes.registers * kLanes - 1) ? tuning.lanes.registers : 1;
  if (has_heavy_step) registers = std::min(registers, 2);
  while (registers > 1 && static_cast<std::int64_t>(sums) * registers > kCpuTarget.vector_registers) registers /= 2;
  return registers;
}

// A masked addition to memory waits for the one before it, if that was to the row next door.
double set_up_cost(const Inst& loop, const LaneAnalysis& lanes) {
  const auto adds_along_row = [&](const Inst* inst) {
    return inst->op == Op::kAddTo && lanes.address(*inst) == Variation::kConsecutive;
  };
  return tuning.lanes.loop_set_up +
         (std::ranges::any_of(loop.body().insts, adds_along_row) ? tuning.lanes.stalled_addition : 0);
}

struct Choice {
  int registers = 0;  // For when it runs in lanes.
  bool is_left_to_run_time = false;
  Cost vector{};
  Cost plain{};
  std::string reason{};  // Why it never does.
  bool is_slow = false;
};
using Choices = std::unordered_map<const Inst*, Choice>;

class Chooser {
 public:
  // What repeats as often as a recursion does is seldom long.
  Chooser(const Function& function, bool is_recursive)
      : is_recursive_(is_recursive), whole_cost_(estimate_cost(function.body, tuning.costs.assumed_trips)) {
    walk(function.body, [&](const Inst& inst) {
      if (inst.loop && inst.loop->is_short) windows_.insert(inst.count());
    });
    for (const Inst* inst : function.body.insts) choose(*inst, nullptr);
  }

  Choices choices;

 private:
  // For trying the choice at `loop`, with its own count and all other unknown ones supposed.
  double trips(Value count, const Inst& loop, const Inst& outermost, double own, double others) const {
    if (count.is_constant()) return count.as_integer() < kSizeLimit ? static_cast<double>(count.as_integer()) : others;
    if (const Inst* outer = bounding_loop(count)) return trips(outer->count(), loop, outermost, own, others) / 2;
    if (count == outermost.count() && !is_recursive_) return tuning.lanes.outermost_trips;
    if (windows_.contains(count)) return tuning.lanes.short_trips;
    return count == loop.count() ? own : others;
  }

  bool deserves_two_bodies(const Inst& loop) const {
    return estimate_cost(loop.body(), 1) <= tuning.lanes.largest_copied_body &&
           repeats_ * estimate_cost(loop, tuning.costs.assumed_trips) >= tuning.lanes.least_share * whole_cost_;
  }

  // The cost of the instruction, with each loop in it run the better way.
  Cost choose(const Inst& inst, const Inst* outermost) {
    return cost_of(inst, [&](const Inst& inner) {
      return inner.loop ? std::optional(visit_loop(inner, outermost)) : std::nullopt;
    });
  }

  Cost visit_loop(const Inst& loop, const Inst* outermost) {
    const double times =
        is_longer_than(loop, kSizeLimit) ? tuning.costs.assumed_trips : static_cast<double>(loop.count().as_integer());
    const double repeats = std::exchange(repeats_, repeats_ * times);
    if (outermost == nullptr && !loop.is_sequential()) outermost = &loop;
    Cost inside = 1;
    for (const Inst* inner : loop.body().insts) inside += choose(*inner, outermost);
    repeats_ = repeats;
    return choose_loop(loop, outermost != nullptr ? *outermost : loop, Cost::repeated(loop.count(), 1, inside));
  }

  Cost choose_loop(const Inst& loop, const Inst& outermost, const Cost& plain) {
    if (contains_op(loop, Op::kPrint)) return plain;
    const bool has_vector_loop =
        contains(loop.body(), [&](const Inst& inner) { return inner.loop && choices[&inner].registers > 0; });
    Choice& choice = choices[&loop];
    if (const std::string obstacle = LaneAnalysis(loop, Interior()).obstacle(); !obstacle.empty()) {
      choice = {.reason = obstacle, .is_slow = !loop.is_sequential() && !has_vector_loop};
      return plain;
    }
    const Interior interior(loop);
    const LaneAnalysis lanes(loop, interior);
    const int registers = choose_registers(loop, lanes);
    const Cost vector =
        Cost::repeated(loop.count(), kLanes, VectorCost(lanes, registers).of(loop.body()) + 1) +
        (set_up_cost(loop, lanes) + tuning.lanes.across_lanes * static_cast<double>(loop.results.size()));
    const auto gain = [&](double own, double others) {
      const auto supposed = [&](Value count) { return trips(count, loop, outermost, own, others); };
      return (plain.evaluate(supposed) + 1) / vector.evaluate(supposed);
    };
    const bool is_staged = stages_rows(loop, lanes);
    const double longest = is_staged ? tuning.lanes.longest_trips : tuning.lanes.long_trips;
    const auto [worst, best] =
        std::minmax({gain(tuning.lanes.short_trips, tuning.lanes.long_trips),
                     gain(tuning.lanes.long_trips, tuning.lanes.short_trips), gain(tuning.lanes.long_trips, longest)});
    const double bearable = is_staged ? tuning.lanes.bearable_staged_loss : tuning.lanes.bearable_loss;
    const bool is_open = worst < 1 / bearable && best > tuning.lanes.worthwhile_gain && !loop.loop->is_short &&
                         deserves_two_bodies(loop);
    const bool pays = has_vector_loop ? worst * best > 1 && !loop.loop->is_short
                                      : gain(tuning.costs.assumed_trips, tuning.costs.assumed_trips) > 1;
    const bool needs_both = has_vector_loop ? is_open : pays && is_recursive_ && !loop.count().is_constant();
    choice = {needs_both || pays ? registers : 0, needs_both, vector, plain,
              has_vector_loop ? "a loop inside it does better"
              : !is_longer_than(loop, kLanes - 1)
                  ? "it is short"
                  : "its reads and writes are too scattered, or its functions have no SIMD form"};
    return needs_both ? Cost::least(vector, plain) : pays ? vector : plain;
  }

  bool is_recursive_;
  ValueSet windows_;  // Counts.
  double whole_cost_;
  double repeats_ = 1;  // How often the loops around the current one run it.
};

class Marker : public Rewriter {
 public:
  Marker(Builder& target, const Choices& choices) : Rewriter(target), choices_(choices) { builder.hoists = true; }

 private:
  Values copy_marked(const Inst& loop, int registers) {
    LoopForm form = form_of(loop);
    form.registers = registers;
    form.level = registers > 0 ? Level::kLanes : Level::kSequential;
    const bool was_in_lanes = std::exchange(is_in_lanes_, registers > 0);
    const Values results = builder.loop(
        map(loop.count()), initial_values(loop),
        [&](Value index, ValueSpan carried) { return iterate(loop, index, carried); }, form);
    is_in_lanes_ = was_in_lanes;
    return results;
  }

  Value is_cheaper_in_lanes(const Inst& loop, const Choice& choice) {
    TripCounts trips(*this, loop);
    const Value vector = choice.vector.emit(builder, std::ref(trips));
    return builder.lt(vector, choice.plain.emit(builder, std::ref(trips)));
  }

  void visit(const Inst& inst) override {
    const auto found = choices_.find(&inst);
    if (found == choices_.end() || is_in_lanes_) return copy(inst);
    const Choice& choice = found->second;
    if (choice.registers == 0) {
      if (!choice.reason.empty()) builder.remark(inst.origin, "not vectorised: " + choice.reason, choice.is_slow);
      return copy(inst);
    }
    const bool is_nest = contains_op(inst.body(), Op::kLoop);
    builder.remark(inst.origin, std::string(is_nest ? "vectorised, with the loops inside it" : "vectorised") +
                                    (choice.is_left_to_run_time ? ", at the sizes where that is best" : ""));
    const Value pays = !choice.is_left_to_run_time ? Value::boolean(true)
                       : is_nest                   ? is_cheaper_in_lanes(inst, choice)
                                                   : builder.lt(Value::integer(2 * kLanes), map(inst.count()));
    bind_all(inst.results,
             builder.branch(
                 pays, [&] { return copy_marked(inst, choice.registers); }, [&] { return copy_marked(inst, 0); }));
  }

  const Choices& choices_;
  bool is_in_lanes_ = false;
};

}  // namespace

bool choose_lanes(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    if (contains_op(unit.module[id].body, Op::kLoop))
      rewrite_function<Marker>(unit.module, id, Chooser(unit.module[id], unit.graph.is_recursive(id)).choices);
  }
  return false;
}

}  // namespace ksc::cpu
