// The adjoints gathered so far in a reverse sweep.
#pragma once

#include <deque>
#include <optional>

#include "ad/activity.h"
#include "ad/partials.h"
#include "ad/primals.h"

namespace ksc::ad {

// The adjoint of a scalar is a sum of values. What a region adds to that of an outer scalar, it yields.
//
// The adjoint of a tensor is zero, one element, one whole tensor, or an accumulator, which is made when first needed in
// the region that mirrors the tensor's own. Reading an element thus costs one addition in reverse, and a row shares the
// accumulator of its tensor. The adjoint of a reference, in turn, is the finished adjoint of the tensor it becomes.
// Where a tensor is updated in place, so is its adjoint: the accumulator starts as the whole one, by a kThaw.
class Adjoints {
 public:
  Adjoints(Builder& builder, Primals& primals, const Activity& is_active, const analysis::Updates& updates)
      : builder_(builder), primals_(primals), is_active_(is_active), updates_(updates) {}

  void enter() { regions_.emplace_back(); }
  // The outer scalars that the region has added to, and how much.
  std::vector<std::pair<Value, Tangent>> leave();

  // Does nothing for an inactive value.
  void add(Value value, Tangent adjoint);
  void add_element(const Inst& index, Tangent adjoint);
  // The finished adjoint, in a type that converts to the value's; null if it is zero.
  Tangent take(Value value);
  Tangent take_or_zero(Value value);

  // If a single element is all of the tensor's adjoint: its index and its value.
  struct Point {
    Value index;
    Tangent adjoint;
  };
  std::optional<Point> only_point(Value tensor) const;
  bool is_zero(Value value) const;

  // For a tensor that the current region updates, though it comes from outside: from `borrow` on it counts as the
  // region's own, and `give_back` gives the adjoint that it has gathered since.
  void borrow(Value tensor);
  Value give_back(Value tensor);

  Value accumulator(Value tensor);
  void set_accumulator(Value tensor, Value ref) { tensors_[tensor].ref = ref; }
  // Null if it is zero.
  Tangent of_ref(Value ref);
  void set_for_ref(Value ref, Tangent adjoint) { refs_[ref] = adjoint; }

 private:
  struct Scalars {
    ir::ValueMap<Tangent> sums;
    Values outer;
  };
  struct Tensor {
    Value whole;
    Value ref;
    std::optional<Point> point;
    bool is_all_used = false;
  };

  struct Loan {
    int depth;
    std::optional<Tensor> outside;
  };

  // The depth of the region that holds its adjoint.
  int home(Value tensor) const;
  int depth() const { return static_cast<int>(regions_.size()) - 1; }
  void add_tensor(Value tensor, Tangent adjoint);
  bool reads_every_element(const Inst& index) const;

  Builder& builder_;
  Primals& primals_;
  const Activity& is_active_;
  const analysis::Updates& updates_;
  std::deque<Scalars> regions_;
  ir::ValueMap<std::vector<Loan>> loans_;
  ir::ValueMap<Tensor> tensors_;
  ir::ValueMap<Tangent> refs_;
};

}  // namespace ksc::ad
