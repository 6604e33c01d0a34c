#include "analysis/idle.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/supposition.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// Starts from all that is along the axis, and drops what turns out to be needed until the rest agree.
class IdleFinder {
 public:
  IdleFinder(const Mask& mask, const Inst& nest, const Analyses& analyses) : mask_(mask), users_(analyses.users()) {
    walk(nest.body(), [&](const Inst& inst) {
      if (inst.op == Op::kZeros && inst.operands == Values{mask.loop->count()})
        idle_.accumulators.insert(inst.result());
      if (inst.loop && inst.count() == mask.loop->count() && analyses.can_reorder(inst)) add(inst);
    });
  }

  Idle find() {
    std::size_t dropped = 0;
    do {
      dropped = std::erase_if(idle_.loops, [&](const Inst* loop) { return !is_idle(*loop); });
      dropped += std::erase_if(idle_.accumulators, [&](Value ref) { return !is_idle(ref); });
    } while (dropped > 0);
    return idle_;
  }

 private:
  // Whether the value is to its loop what the model is to the mask's.
  bool corresponds(Value value, const Inst& loop, Value model, int levels = 8) const {
    if (model == mask_.loop->index()) return value == loop.index();
    if (!is_inside(model, *mask_.loop)) return value == model;
    const Inst* ours = value.def();
    const Inst* theirs = model.def();
    return levels > 0 && ours != nullptr && theirs != nullptr && (ours->op == Op::kScalar || ours->op == Op::kIndex) &&
           static_cast<const Attributes&>(*ours) == *theirs &&
           std::ranges::equal(ours->operands, theirs->operands,
                              [&](Value a, Value b) { return corresponds(a, loop, b, levels - 1); });
  }

  void add(const Inst& loop) {
    const auto given = [this, &loop](Value value) {
      if (corresponds(value, loop, mask_.condition)) return Value::boolean(!mask_.truth);
      const Inst* load = def_if(value, Op::kIndex);
      return load != nullptr && load->operands[1] == loop.index() ? lookup(idle_.fillers, load->operands[0]) : Value();
    };
    Supposition& shut = suppositions_.try_emplace(&loop, given).first->second;
    idle_.loops.insert(&loop);
    for (const Value result : loop.results) {
      const Value element = stacked_yield(result);
      if (const Value filler = element && element.type() == kFloat ? shut.constant(element) : Value())
        idle_.fillers[result] = filler;
    }
  }

  bool is_at_idle_index(const Inst* access, Op op) const {
    return access != nullptr && access->op == op && idle_.loops.contains(loop_of_index(access->operands[1]));
  }

  bool is_unread_there(Value tensor) const {
    return std::ranges::all_of(lookup(users_, tensor),
                               [&](const Inst* user) { return is_at_idle_index(user, Op::kIndex); });
  }

  bool is_idle(const Inst& loop) {
    const auto adds_to_own_element = [&](const Inst& write) {
      return write.op == Op::kAddTo && write.operands[1] == loop.index() &&
             idle_.accumulators.contains(write.operands[0]);
    };
    const auto can_be_cut = [&](Value result) {
      return !stacked_yield(result) || idle_.fillers.contains(result) || is_unread_there(result);
    };
    return std::ranges::all_of(loop.results, can_be_cut) && suppositions_.at(&loop).is_idle(loop, adds_to_own_element);
  }

  bool is_idle(Value accumulator) const {
    return std::ranges::all_of(lookup(users_, accumulator), [&](const Inst* user) {
      return is_at_idle_index(user, Op::kAddTo) ||
             (user != nullptr && user->op == Op::kFreeze && is_unread_there(user->result()));
    });
  }

  const Mask& mask_;
  const Users& users_;
  Idle idle_;
  std::unordered_map<const Inst*, Supposition> suppositions_;
};

}  // namespace

Idle find_idle(const Mask& mask, const Inst& nest, const Analyses& analyses) {
  return IdleFinder(mask, nest, analyses).find();
}

}  // namespace ksc::analysis
