// The values of the forward sweep, as the reverse sweep sees them.
#pragma once

#include <deque>

#include "ad/derivatives.h"
#include "analysis/updates.h"

namespace ksc::ad {

// Note [Store or recompute]
//
// Each region of the reverse sweep mirrors one of the forward sweep, whose values are out of its scope. When a rule
// asks for one, it gets a placeholder. Once an instruction is reversed, nothing more can ask for its results, so it is
// settled: either it will be recomputed, which asks for its operands, or its results are stored. When the region ends,
// a prologue defines the placeholders.
//
// To store a value is to make it one more result of the forward instruction around it, and to ask for that:
//
//   y = loop n { i: t = ...; yield f(t) }             y, ts = loop n { i: t = ...; yield f(t), t }
//                                                     loop n { i: t = ts[i]; ... dy[i] * f'(t) ... }
//
// So a tape is an ordinary tensor, the region around decides in its turn whether to keep it, and what a function
// stores is its record. A parallel loop whose results the reverse sweep does not read stores nothing, and its forward
// copy is then dead. Otherwise a loop stores its carried state, and what took an inner loop per element to find,
// unless that makes a square. But a state that it updates in place is not stored: what was read from it is.
class Primals {
 public:
  // `forward` built the forward sweep. If the two builders are one, the sweeps share a function.
  Primals(const Derivatives& derivatives, const analysis::Updates& updates, Builder& forward, Builder& reverse);

  // Where the reverse sweep is a function of its own: what stands for the forward parameters, and the record.
  void enter_function(const Region& body, ValueSpan params, Value record);
  // The same with no record. What `is_supplied` holds of must then be supplied, if it is reversed.
  void enter_function(const Region& body, ValueSpan params, std::function<bool(const Inst&)> is_supplied);
  bool is_supplied(const Inst& inst) const { return is_supplied_ && is_supplied_(inst); }
  // Gives the instruction's results, as its reverse has found them.
  void supply(const Inst& inst, ValueSpan results) { frames_.back().supplied.emplace(&inst, ir::to_values(results)); }
  void enter_shared(const Region& body);
  // `index` is the forward index of the iteration that a loop's body reverses.
  void enter(Inst& owner, std::size_t region, Value index = {});
  // For the one iteration of a loop that is reversed. Storing for it would store for all.
  void enter_iteration(Inst& loop, Value index);
  void settle(const Inst& inst);
  void leave();

  Value operator()(Value value);
  Values all(ValueSpan values);
  // A reference to zeros with the shape of a tensor, which it tries not to ask for.
  Value zeros_for(Value tensor);
  // Whether the loop runs over the whole of that axis.
  bool spans(const Inst& loop, Value tensor, int axis) const;
  Value add_result(Inst& inst, ir::Type type);

  // After leaving a function: the fields of its record.
  const Values& record_fields() const { return record_fields_; }

 private:
  // What a region stores, besides carried state.
  enum class Keeps : std::uint8_t { kLittle, kReductions, kLoopsAndCalls, kEverything };

  struct Frame {
    const Region* region = nullptr;
    Inst* owner = nullptr;
    Value index{};
    std::size_t start = 0;  // Where the prologue goes in the reverse region.
    Keeps keeps = Keeps::kLittle;
    bool keeps_recursion = false;  // Running a recursive call again, at each level, would be quadratic.
    ir::ValueSet needed{};
    ir::ValueMap<Value> stand_ins{};
    Values placeholders{};  // The forward values that have one, in order.
    Values stored{};
    std::vector<const Inst*> recomputed{};  // Last first.
    ir::ValueSet unrepeatable_refs{};
    std::unordered_map<const Inst*, Values> supplied{};
  };
  class Prologue;

  void push(Frame frame);
  bool is_unrepeatable(const Inst& inst, int depth) const;
  bool is_needed(const Inst& inst) const;
  bool stores(const Inst& inst) const;
  bool is_dead(const Inst& inst) const;
  bool makes_square(const Inst& loop) const;
  bool is_worth_storing(const Inst& inst) const;
  Value size(Value tensor, int axis);
  Value export_value(Value value);
  Values load_stored();

  const Derivatives& derivatives_;
  const analysis::Updates& updates_;
  Builder& forward_;
  Builder& reverse_;
  std::deque<Frame> frames_;  // By depth.
  std::function<bool(const Inst&)> is_supplied_;
  ir::ValueSet dead_;
  Value record_;
  Values record_fields_;
};

}  // namespace ksc::ad
