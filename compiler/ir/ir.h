// Typed SSA with nested regions. An instruction has any number of results, and a region may use any value of the
// regions around it. Start with Op.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "ir/prim.h"
#include "ir/value.h"
#include "support/id.h"
#include "support/source.h"
#include "types/type.h"

namespace ksc::ir {

using FunctionId = Id<struct FunctionTag>;

enum class Op : std::uint8_t {
  kScalar,        // prim(operands...)
  kSize,          // (tensor), along dense axis `number`.
  kIndex,         // (tensor, i): an element, or a view of a row; of a reference, a reference to the row. Unchecked.
  kLiteral,       // (rows...)
  kRebox,         // (tensor): the same elements, with more axes boxed.
  kStopGradient,  // (x)

  kIf,          // (condition) {then} {else}
  kLoop,        // (count, initial...) {index, carried... -> next..., outputs..., proceed?}: final..., outputs...
  kCheckpoint,  // {body}: its reverse pass runs the body again.
  kCall,        // callee(operands...)
  kForward,     // (arguments..., tangents...): callee's results, then their tangents. Only Floats have tangents here.
  kReverse,     // (arguments..., result tangents...): callee's results, then the arguments' tangents.
  kExternal,    // (operands...) {lambdas}...: calls external function `number`.
  kBench,       // {body}: the least microseconds that the body takes.
  kMissing,     // (operands...): stops the program with `text`, if its results are needed.

  kCheck,  // (condition, details...): stops the program with `failure` unless the condition holds. See Note [Checks].
  kPrint,  // (scalar)

  // Accumulators are write-only, add-only and unordered. All writes stand between the creation of the reference and
  // its kFreeze, which are in one region.
  kZeros,      // (sizes...): a reference to dense zeros.
  kZerosLike,  // (tensor): a reference to zeros of its shape.
  kAddTo,      // (reference, i, scalar)
  kFreeze,     // (reference): the finished tensor.

  kPack,    // (fields...): a record. `number` is 1 for a record of tangents, which can be added to another.
  kUnpack,  // (record): its fields, which were packed with these same types.

  // Only after scheduling.
  kKernel,    // {body}: runs on a GPU, with a grid of `number` axes. See Note [Kernels] in gpu/kernel.h.
  kAllocate,  // (sizes...): a reference to elements that are each stored once.
  kStore,     // (reference, i, element)
  // The mask of these may be a plain `true`. Lane k takes flat element offset + k * stride, or its own varying offset.
  kLoadLanes,   // (tensor, mask, offset, stride)
  kStoreLanes,  // (reference, mask, offset, stride, value)
  kAddLanes,    // (reference, mask, offset, stride, value)
  // (tensor, mask, offset, stride, length, buffer): loads, stores or adds (`number` 0, 1, 2) that many elements from
  // each lane's offset on. See Note [Staged rows] in cpu/staging.h.
  kMoveRows,
  kMerge,       // (reference, tensor): adds it in, after the earlier iterations of the threaded loop have added theirs.
  kAddProduct,  // Adds a matrix product into a reference. See ir/product.h.
};

// Note [Checks]
//
// A check has no result. It guards whatever follows it in its region, as the condition of an `if` guards a branch, so
// nothing that can trap moves up past one. Indices thus stay plain arithmetic, and sizes that a check has compared
// become one value. A check lives as long as its region does, but only a binding one keeps the region alive.
enum class Failure : std::uint8_t {
  kIndex,     // index, size
  kSize,      // size
  kMismatch,  // size, size
  kSlice,     // count, start, size
  kDivision,
  kEmpty,
  kToInt,  // the Float
  // These are binding.
  kAssert,
  kRowMismatch,  // size, size; in a loop that is there only to check
  kTangent,      // the tangent's size, the value's
  kOther,        // `text` is the message.
};
inline bool is_binding(Failure failure) { return failure >= Failure::kAssert; }

// No tensor or loop is this long, so that arithmetic on a few sizes cannot wrap.
inline constexpr std::int64_t kSizeLimit = std::int64_t{1} << 48;

// How a loop joins what its iterations yield.
enum class Combine : std::uint8_t { kStack, kSum, kMax, kMin };

// What it gives for no iterations.
Value identity_of(Combine combine, Type type);

struct Output {
  Combine combine = Combine::kStack;
  Values row_sizes;          // For a dense stack of tensors: the sizes of each row's dense axes.
  bool keeps_boxes = false;  // It is not to become dense, even where some of those sizes are known.
};

// What a loop has besides its operands. One that carries nothing and prints nothing is parallel.
struct LoopForm {
  std::vector<Output> outputs;
  // For each carried value, bit k is set if the size of axis k is known never to change.
  std::vector<std::uint64_t> steady_axes;
  // The last yield says whether to go on. Such a loop has no outputs.
  bool is_conditional = false;
  // A guess for the scheduler: it runs over a stencil's window or a small block, and so is short.
  bool is_window = false;
  // Set by the scheduler: the iterations run on threads, or are yet to be spread over this many SIMD registers.
  bool is_threaded = false;
  int registers = 0;
};

// Where an instruction comes from.
struct Origin {
  Location location;
  bool in_reverse_pass = false;
};

struct Region {
  Values params;
  std::vector<Inst*> insts;
  Values yields;
};

// What tells apart two instructions with equal operands and regions. Op says which fields count.
struct Attributes {
  Op op = Op::kScalar;
  Prim prim = Prim::kAdd;
  Failure failure = Failure::kAssert;
  int number = 0;
  FunctionId callee{};
  Value text{};

  friend bool operator==(const Attributes&, const Attributes&) = default;
};

struct Inst : Attributes {
  Origin origin;
  Values operands;
  Values results;
  std::vector<Region> regions;
  std::unique_ptr<LoopForm> loop;

  bool is(Prim other) const { return op == Op::kScalar && prim == other; }
  Value result() const { return results.front(); }
  std::size_t position_of(Value result) const;

  // For loops.
  Region& body() { return regions.front(); }
  const Region& body() const { return regions.front(); }
  Value count() const { return operands.front(); }
  Value index() const { return body().params.front(); }
  std::size_t carried_count() const { return operands.size() - 1; }
  ValueSpan initial() const { return ValueSpan(operands).subspan(1); }
  ValueSpan carried() const { return ValueSpan(body().params).subspan(1, carried_count()); }
  ValueSpan next() const { return ValueSpan(body().yields).first(carried_count()); }
  ValueSpan output_yields() const { return ValueSpan(body().yields).subspan(carried_count(), loop->outputs.size()); }
  ValueSpan output_results() const { return ValueSpan(results).subspan(carried_count()); }
  bool is_sequential() const { return carried_count() > 0 || loop->is_conditional; }
};

// The instruction that computes `value`, if it is of that kind.
inline Inst* def_if(Value value, Op op) {
  return value.def() != nullptr && value.def()->op == op ? value.def() : nullptr;
}
inline Inst* def_if(Value value, Prim prim) {
  return value.def() != nullptr && value.def()->is(prim) ? value.def() : nullptr;
}
// The same elements, stored as they were made.
inline Value without_rebox(Value value) {
  const Inst* rebox = def_if(value, Op::kRebox);
  return rebox != nullptr ? rebox->operands[0] : value;
}
// The loop whose index `value` is, if there is one.
Inst* loop_of_index(Value value);
// What the iterations yield, if `value` is a stacked output of a loop.
Value stacked_yield(Value value);

// Hand-written derivatives. Here, as in kForward and kReverse, only Floats have tangents.
struct Rules {
  FunctionId forward;       // (arguments..., tangents...) to the results' tangents.
  FunctionId forward_pass;  // (arguments...) to (results..., saved...).
  FunctionId reverse_pass;  // (arguments..., saved..., result tangents...) to the arguments' tangents.

  bool any() const { return forward || forward_pass; }
};

// What a function keeps when a pass gives it a new body.
struct Signature {
  std::string name;
  Location location;
  std::vector<Type> params;
  std::vector<Type> results;
  Rules rules{};
};

class Function : public Signature {
 public:
  explicit Function(Signature signature) : Signature(std::move(signature)) {}

  Region body;
  bool is_defined = false;

  Inst& new_inst(const Attributes& attributes, Origin origin);
  Value new_value(Value::Kind kind, Type type, Inst* inst, int depth);

 private:
  std::deque<Inst> insts_;
  std::deque<Value::Node> nodes_;
};

// A function that C++ supplies.
struct External {
  std::string name;
  std::string identifier;
  types::Type argument;
  types::Type result;
};

struct Arithmetic {
  int float_bits = 32;
  bool strict = false;
};

// What a pass did or declined to do, for `ksc explain`.
struct Remark {
  Origin origin;
  std::string text;
  bool is_warning = false;  // A slow fallback was taken.
};

struct Module {
  Arithmetic arithmetic;
  std::deque<Function> functions;
  std::vector<External> externals;
  std::vector<FunctionId> entries;
  std::vector<Remark> remarks;

  Function& operator[](FunctionId id) { return functions[id.index()]; }
  const Function& operator[](FunctionId id) const { return functions[id.index()]; }
  FunctionId declare(Signature signature);
};

}  // namespace ksc::ir
