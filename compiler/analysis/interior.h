// The iterations of a loop that lie away from its ends, where a stencil's tests of the border all come out one way.
#pragma once

#include "ir/builder.h"

namespace ksc::analysis {

class Interior {
 public:
  // What an instruction comes to there: `value`, less `less` if that is not null.
  struct Outcome {
    ir::Value value;
    ir::Value less{};
  };

  // The whole loop, with nothing settled.
  Interior() = default;
  explicit Interior(const ir::Inst& loop);

  const Outcome* outcome(ir::Value value) const {
    const auto found = outcomes_.find(value);
    return found == outcomes_.end() ? nullptr : &found->second;
  }

  // The operand that a `select` takes there, if that is settled.
  ir::Value chosen(const ir::Inst& inst) const {
    const Outcome* condition =
        inst.is(ir::Prim::kSelect) && !inst.result().type().is_tensor() ? outcome(inst.operands[0]) : nullptr;
    return condition == nullptr ? ir::Value() : inst.operands[condition->value.as_boolean() ? 1 : 2];
  }

  struct Range {
    ir::Value first;
    ir::Value end;
  };
  // Both lie between 0 and the count, in order, and `first` is a multiple of `alignment` unless it is the count.
  Range range(ir::Builder& builder, const std::function<ir::Value(ir::Value)>& map, ir::Value count,
              ir::Value alignment) const;

 private:
  void consider(const ir::Inst& inst);
  bool is_moving(const ir::Linear& form) const;
  // Whether form >= 0 in the middle of the loop, if it is a test of one of its ends.
  std::optional<bool> sign_in_middle(const ir::Linear& form) const;
  void settle_order(const ir::Inst& inst, std::int64_t gap, ir::Value if_less, ir::Value otherwise);

  const ir::Inst* loop_ = nullptr;
  ir::ValueMap<Outcome> outcomes_;
  std::vector<ir::Linear> nonnegative_;  // What holds there, for every index of the inner loops.
};

}  // namespace ksc::analysis
