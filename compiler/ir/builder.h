// The one way to make instructions. It folds constants, shares equal values, drops what the facts at hand decide,
// and knows the sizes of the tensors that it has made.
#pragma once

#include <functional>
#include <initializer_list>
#include <unordered_map>

#include "ir/facts.h"
#include "ir/ir.h"
#include "support/growing_map.h"

namespace ksc::ir {

// What the body of a loop gives.
struct Iteration {
  Values next{};
  Values yields{};
  std::vector<Output> outputs{};  // One for each yield.
  Value proceed{};                // Only for a conditional loop.
  // Only for a reduction: joins two states, which it is given one after the other. See Note [Reductions].
  std::function<Values(ValueSpan states)> combiner{};

  void add(Value yield, Output output) {
    yields.push_back(yield);
    outputs.push_back(std::move(output));
  }
};

class Builder {
 public:
  using MakeRegion = std::function<Values()>;
  using MakeIteration = std::function<Iteration(Value index, ValueSpan carried)>;

  // Starts the body of `function`, which must be empty.
  Builder(Module& module, Function& function);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Module& module() const { return module_; }
  Function& function() const { return function_; }
  const Values& params() const { return function_.body.params; }
  const Facts& facts() const { return facts_; }
  int depth() const { return scopes_.depth(); }
  void finish(ValueSpan results);

  void remark(Origin where, std::string text, bool is_warning = false);

  Origin origin;
  // Puts each speculatable instruction outside the loops that it does not vary in.
  bool hoists = false;

  // Scalars.
  Value number(double value) const;
  Value scalar(Prim prim, Values operands);
  Value add(Value a, Value b) { return scalar(Prim::kAdd, {a, b}); }
  Value sub(Value a, Value b) { return scalar(Prim::kSub, {a, b}); }
  Value mul(Value a, Value b) { return scalar(Prim::kMul, {a, b}); }
  Value div(Value a, Value b) { return scalar(Prim::kDiv, {a, b}); }
  Value min(Value a, Value b) { return scalar(Prim::kMin, {a, b}); }
  Value max(Value a, Value b) { return scalar(Prim::kMax, {a, b}); }
  Value lt(Value a, Value b) { return scalar(Prim::kLt, {a, b}); }
  Value le(Value a, Value b) { return scalar(Prim::kLe, {a, b}); }
  Value eq(Value a, Value b) { return scalar(Prim::kEq, {a, b}); }
  Value ne(Value a, Value b) { return scalar(Prim::kNe, {a, b}); }
  Value both(Value a, Value b) { return scalar(Prim::kAnd, {a, b}); }
  Value either(Value a, Value b) { return scalar(Prim::kOr, {a, b}); }
  Value negate(Value a) { return scalar(Prim::kNot, {a}); }
  Value in_range(Value index, Value size) { return scalar(Prim::kInRange, {index, size}); }
  Value is_positive(Value count) { return lt(Value::integer(0), count); }
  Value select(Value condition, Value a, Value b) { return scalar(Prim::kSelect, {condition, a, b}); }

  // Tensors.
  Value size(Value tensor, int axis = 0);
  Values sizes(Value tensor);  // Of the dense axes.
  // A size that takes no instruction to find, else null. That of a boxed axis is known only if all rows agree.
  Value known_size(Value tensor, int axis) const;
  Value index(Value tensor, Value position);
  Value literal(Type row, Values rows);
  // The same, stored as that type says.
  Value stack(Type type, Values rows);
  // A row that goes on a dense axis must have the size of the others.
  Value set(Value tensor, Values positions, Value element, unsigned flags = 0);
  Value convert(Value value, Type type);
  Value zeros(Scalar scalar, Values sizes);
  Value zeros_like(Value tensor);
  Value thaw(Value tensor);
  Value allocate(Type type, Values sizes, Op op = Op::kAllocate);
  void add_to(Value ref, Value position, Value addend);
  void store(Value ref, Value position, Value element);
  Value freeze(Value ref);

  // Control.
  void check(Value condition, Failure failure, Values details = {}, Value text = {});
  Values call(FunctionId callee, ValueSpan arguments);
  Values branch(Value condition, const MakeRegion& then, const MakeRegion& otherwise);
  void when(Value condition, const std::function<void()>& then);
  // The two halves of `branch`, for a caller that must see both regions before it can say what they yield.
  Region branch_region(Value condition, bool truth, const MakeRegion& make);
  Values join_branches(Value condition, Region then, Region otherwise);
  // The carried values have the types of the initial ones. The outputs of `form` are ignored.
  Values loop(Value count, ValueSpan initial, const MakeIteration& body, LoopForm form = {});
  // An instruction with regions of another kind, which nothing moves into or out of.
  Inst& enclose(const Attributes& attributes, Values operands);
  Values add_region(Inst& inst, std::span<const Type> params, const std::function<Values(ValueSpan)>& make);
  Values finish(Inst& inst, std::span<const Type> results);

  // Any instruction without regions, as it stands but for sharing.
  Values emit(const Attributes& attributes, Values operands, std::span<const Type> results);
  Value emit(const Attributes& attributes, Values operands, Type result);

  // A value to use before it is known, and its definition, which must go before those uses: see `at_position`.
  Value placeholder(Type type, int depth) { return function_.new_value(Value::Kind::kParam, type, nullptr, depth); }
  void define(Value placeholder, Value value);

  // Those of the current region so far.
  const std::vector<Inst*>& insts() const { return blocks_.back().insts; }
  // Runs `make` at the end of an enclosing region that is still open, so before the construct being built.
  void at_depth(int depth, const std::function<void()>& make);
  // Runs `make` before that instruction of the current region. Nothing more may be built in the region afterwards.
  void at_position(std::size_t position, const std::function<void()>& make);

 private:
  enum class Kind : std::uint8_t { kBranch, kLoop, kBarrier };
  struct Block {
    Kind kind = Kind::kBarrier;
    std::vector<Inst*> insts{};
  };
  struct LowerHalf {
    std::size_t operator()(std::size_t hash) const noexcept { return static_cast<std::uint32_t>(hash); }
  };
  struct Shared {
    const Inst* inst;
    Scopes::Stamp stamp;
  };

  // A simpler value that equals prim(operands), or null. What IEEE 754 defines exactly keeps every bit.
  // Needs: a constant operand of a commutative primitive is the second.
  Value fold(Prim prim, ValueSpan operands);
  void open(Kind kind);
  std::vector<Inst*> close();
  int place_for(const Inst& inst) const;
  void append(Inst& inst, std::span<const Type> results, int depth);
  void convert_yield(Region& region, std::size_t position, Type type);
  Value outer_size(Value tensor, int axis, int depth);
  Values outer_sizes(Value tensor, int depth);
  Values sizes_of_rows(ValueSpan rows, int axes);
  Value without_copy(Value result);
  void close_outputs(Inst& loop, Iteration& iteration, std::vector<Values>& result_sizes);

  Module& module_;
  Function& function_;
  Scopes scopes_;
  Facts facts_{scopes_};
  std::vector<Block> blocks_{1};
  GrowingMap<std::size_t, Shared, LowerHalf> shared_;  // By hash: a collision only loses some sharing.
  ValueMap<Values> known_sizes_;
};

}  // namespace ksc::ir
