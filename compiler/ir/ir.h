// Typed SSA with nested regions. An instruction has any number of results, and a region may use any value of the
// regions around it. Start with op.h.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include "ir/op.h"
#include "ir/prim.h"
#include "ir/storage.h"
#include "ir/value.h"
#include "support/id.h"
#include "support/source.h"
#include "types/type.h"

namespace ksc::ir {

using FunctionId = Id<struct FunctionTag>;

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

// What a reduction gives for no iterations, and the operation by which it takes in one more value.
Value identity_of(Combine combine, Type type);
Prim prim_of(Combine combine);

struct Output {
  Combine combine = Combine::kStack;
  Values row_sizes;          // For a dense stack of tensors: the sizes of each row's dense axes.
  bool keeps_boxes = false;  // It is not to become dense, even where some of those sizes are known.
};

// What a loop's iterations are spread over. Until a scheduler has chosen, they run in order.
enum class Level : std::uint8_t {
  kSequential,
  kLanes,    // The SIMD lanes of a CPU.
  kThreads,  // The threads of a CPU.
  kGrid,     // The teams of a kernel. Directly nested loops make one grid.
  kTeam,     // The threads of one team.
};

// Where an allocation lives.
enum class Space : std::uint8_t {
  kHeap,       // It is counted, and may outlive its region.
  kArena,      // The thread's, until its region ends.
  kLocal,      // The stack, or in a kernel registers.
  kPerThread,  // A kernel's scratch in device memory.
  kPerTeam,    // Shared memory if it fits there, and else scratch.
  kSliced,     // The same, but each thread of the team keeps its own elements. See Note [Packs] in gpu/packs.h.
};

// Note [Reductions]
//
// A loop that carries nothing and prints nothing is parallel, and each of its outputs is stacked or reduced by itself.
// A reduction over several values at once is a loop that carries them, with a second region, its combiner:
//
//   m, s = loop n, -inf, 0 { (i, m, s) ... yield m', s' } { (m1, s1, m2, s2) ... yield m, s }
//
// The combiner says that the steps may be regrouped: any run of them may start afresh from the initial values, if the
// states at the ends of the runs are then combined in order. With stacked outputs such a loop is a prefix. A pass that
// does not look at the combiner sees a plain fold, which is still right.
struct LoopForm {
  std::vector<Output> outputs;
  // For each carried value, bit k is set if the size of axis k is known never to change.
  std::vector<std::uint64_t> invariant_axes;
  std::vector<Space> spaces;  // In a kernel, where each carried tensor is kept between iterations.
  // The last yield says whether to go on. Such a loop has no outputs.
  bool is_conditional = false;
  // A guess for the scheduler: it runs over a stencil's window or a small tile, and is not worth dividing.
  bool is_short = false;
  // It fills a buffer that a scheduler wants, and is not to be fused into its readers.
  bool is_staging = false;
  // It goes over tiles so that they need not all be in memory, and so is to stay a loop around kernels.
  bool saves_memory = false;
  // Its iterations write to a kMutable that the next ones read.
  bool is_ordered = false;
  Level level = Level::kSequential;
  int registers = 0;  // How many SIMD registers a loop in lanes fills at each step.
};

// Where an instruction comes from.
struct Origin {
  Location location;
  bool in_reverse_pass = false;
  bool only_copies = false;  // It moves data for the form there, so how it runs says nothing of that form.
};

struct Region {
  Values params;
  std::vector<Inst*> insts;
  Values yields;
};

// A bit of `Attributes::flags`.
enum Flag : unsigned {
  kTangents = 1 << 0,  // Of a kPack.
  // Of a kContract.
  kNegated = 1 << 1,  // The products are subtracted.
  kGuarded = 1 << 2,  // As in kGuardedMul, a zero on the left times anything is zero.
  // The total is taken to be zero and is not read, even if there are no terms. Of a kStage: nothing is copied in.
  kOverwrites = 1 << 3,
  // Of a kContract or a kAddTo.
  kAtomic = 1 << 4,  // Another thread of its kernel may add to the same element at once.
  // See Note [Packs] in gpu/packs.h.
  kPacked = 1 << 5,       // Of an access to an element.
  kInterleaved = 1 << 6,  // Of a kKernel.
  // See Note [The same bits] in gpu/atomics.cpp.
  kBinned = 1 << 7,       // Of an atomic addition.
  kLoneThreads = 1 << 8,  // Of a kKernel: each team is one thread.
  kLoneTeam = 1 << 9,     // Of a kKernel: one team takes all the iterations.
  kAdds = 1 << 10,        // Of a kSet.
  // Of a kForward, and the second of a kSparsity too. See Note [Tracing] in ad/tracing.h.
  kTraces = 1 << 11,
  kSecondOrder = 1 << 12,
  kGuardsRight = 1 << 13,  // Of a kContract: as kGuarded, for the other side. On a GPU it needs that too.
};

// What tells apart two instructions with equal operands and regions. `info(op)` says which field counts.
struct Attributes {
  Op op = Op::kScalar;
  Prim prim = Prim::kAdd;
  Failure failure = Failure::kAssert;
  Space space = Space::kHeap;
  int room = 0;  // With `space`: a kernel's temporaries that have the same one, if not 0, take turns in one place.
  int axis = 0;
  int external = 0;  // Its position in `Module::externals`.
  unsigned flags = 0;
  FunctionId callee{};
  Value text{};  // Also for Failure::kOther.

  bool has(Flag flag) const { return (flags & flag) != 0; }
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
  bool is_sequential() const { return carried_count() > 0 || loop->is_conditional || loop->is_ordered; }
  const Region* combiner() const { return regions.size() > 1 ? &regions.back() : nullptr; }
  // Of a carried value, given as the body's parameter or as the loop's result. For any other value, `carried_count()`
  // or more.
  std::size_t state_of(Value value) const;
  // Whether no size of that carried value ever changes.
  bool keeps_sizes(std::size_t state) const;

  // For any instruction. They hold only of loops.
  bool is_parallel() const { return loop && !is_sequential(); }
  bool is_at(Level level) const { return loop && loop->level == level; }
  bool has_output(Combine combine) const;
  // Whether its count is a constant, and no more than that.
  bool runs_at_most(std::int64_t trips) const { return loop && count().is_constant() && count().as_integer() <= trips; }
};

// The instruction that computes `value`, if it is of that kind.
inline Inst* def_if(Value value, Op op) {
  return value.def() != nullptr && value.def()->op == op ? value.def() : nullptr;
}
inline Inst* def_if(Value value, Prim prim) {
  return value.def() != nullptr && value.def()->is(prim) ? value.def() : nullptr;
}
inline bool is_broadcast_of(Value lanes, Value scalar) {
  const Inst* def = def_if(lanes, Prim::kBroadcast);
  return def != nullptr && def->operands[0] == scalar;
}
// The same elements, stored as they were made.
inline Value without_rebox(Value value) {
  const Inst* rebox = def_if(value, Op::kRebox);
  return rebox != nullptr ? rebox->operands[0] : value;
}
// Of a kSet.
inline ValueSpan positions_of(const Inst& set) { return ValueSpan(set.operands).subspan(2); }
// The loop whose index `value` is, if there is one.
Inst* loop_of_index(Value value);
// What the iterations yield, if `value` is a stacked output of a loop.
Value stacked_yield(Value value);

// Of an allocation, or of a carried tensor.
Space& space_of(Value tensor);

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
  // Side by side in memory, as passes walk them in about the order that they were made.
  struct Storage {
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::deque<Inst> insts{&memory};
    std::pmr::deque<Value::Node> nodes{&memory};
  };
  std::unique_ptr<Storage> storage_ = std::make_unique<Storage>();
};

// A function that C++ supplies.
struct External {
  std::string name;
  std::string identifier;
  types::Type argument;
  types::Type result;
  bool is_library = false;  // The runtime has it, in a header of its name.
};

struct Arithmetic {
  int float_bits = 32;
  bool strict = false;
  // For a GPU.
  bool deterministic = false;
  bool allows_tf32 = false;
};

// What a pass did or declined to do, for `ksc explain`.
struct Remark {
  Origin origin;
  std::string text;
  bool is_warning = false;  // A slow fallback was taken.
};

// An exported function, which picks one of two bodies when it is called. They are one if it has no tensor of tensors.
struct Entry {
  FunctionId general;
  FunctionId fast;                // For arguments that are rectangular
  std::vector<Type> fast_params;  // along the axes that these types make dense.
};

struct Module {
  Arithmetic arithmetic;
  Storage storage;
  std::deque<Function> functions;
  std::vector<External> externals;
  std::vector<Entry> entries;
  std::vector<Remark> remarks;

  Function& operator[](FunctionId id) { return functions[id.index()]; }
  const Function& operator[](FunctionId id) const { return functions[id.index()]; }
  FunctionId declare(Signature signature);
  // The bodies of the entries.
  std::vector<FunctionId> roots() const;
};

}  // namespace ksc::ir
