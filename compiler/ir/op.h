// The operations of the IR, and the table that describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ksc::ir {

enum class Op : std::uint8_t {
  kScalar,        // prim(operands...)
  kSize,          // (tensor), along the dense axis `axis`.
  kIndex,         // (tensor, i): an element, or a view of a row; of a reference, a reference to the row. Unchecked.
  kLiteral,       // (rows...)
  kRebox,         // (tensor): the same elements, with more axes boxed.
  kStopGradient,  // (x)
  // (tensor, element, positions...): the tensor with that element replaced, or with Flag::kAdds added to. Unchecked.
  kSet,

  kIf,          // (condition) {then} {else}
  kLoop,        // (count, initial...) {index, carried... -> next..., outputs..., proceed?}: final..., outputs...
  kCheckpoint,  // {body}: its reverse pass runs the body again.
  kCall,        // callee(operands...)
  kForward,     // (arguments..., tangents...): callee's results, then their tangents. Only Floats have tangents here.
  kReverse,     // (arguments..., result tangents...): callee's results, then the arguments' tangents.
  kExternal,    // (operands...) {lambdas}...: calls the C++ function `external`.
  kBench,       // {body}: the least microseconds that the body takes.
  kSparsity,    // (nodes): the rows and the columns of their entries. See Note [Tracing] in ad/tracing.h.
  kMissing,     // (operands...): stops the program with `text`, if its results are needed.

  kCheck,  // (condition, details...): stops the program with `failure` unless the condition holds. See Note [Checks].
  kPrint,  // (scalar)

  // Accumulators are write-only, add-only and unordered. All writes stand between the creation of the reference and
  // its kFreeze, which are in one region.
  kZeros,      // (sizes...): a reference to dense zeros.
  kZerosLike,  // (tensor): a reference to zeros of its shape.
  kThaw,       // (tensor): a reference that starts with its elements.
  kAddTo,      // (reference, i, scalar)
  kFreeze,     // (reference): the finished tensor.

  kPack,    // (fields...): a record. With Flag::kTangents it can be added to another.
  kUnpack,  // (record): its fields, which were packed with these same types.

  kAllocate,  // (sizes...): a reference to elements that are each stored once.
  // (sizes...): a reference that may be frozen again after each write. See Note [Updates] in analysis/updates.h.
  kMutable,
  kStore,  // (reference, i, element)
  // See Note [Flat ragged tensors] in ir/ragged.h.
  kSegment,   // (scalars, i, start, sizes...): a view of a run of flat elements. Those with different i do not overlap.
  kRagged,    // (scalars, tables...): a box for each row.
  kContract,  // Adds matrix products into a reference. See ir/contraction.h.
  kClear,     // (reference): all its elements start as zeros after all.
  kKernel,    // {body}: runs on a GPU. See Note [Kernels] in gpu/kernel.h.
  kBarrier,   // After it, each thread of a team sees what the others have written.
  // See Note [Staged rows] in gpu/stage_rows.cpp.
  kStage,    // (row, first, count, most): the row, of which only those elements may be touched.
  kUnstage,  // (reference, its staged copy, first, count)
  // The mask of these may be a plain `true`. Lane k takes flat element offset + k * stride, or its own varying offset.
  kLoadLanes,   // (tensor, mask, offset, stride)
  kStoreLanes,  // (reference, mask, offset, stride, value)
  kAddLanes,    // (reference, mask, offset, stride, value)
  // (tensor, mask, offset, stride, length, buffer, first lane): moves that many elements from each lane's offset on, to
  // or from those lanes of the buffer. See Note [Staging] in transform/stage.h.
  kLoadRows,
  kStoreRows,
  kAddRows,
  kPrefetch,  // (tensor, offset): asks for the cache line of that flat element, which need not exist.
  kMerge,     // (reference, tensor): adds it in, after the earlier iterations of the threaded loop have added theirs.
};

// What passes need to know of an operation.
enum Trait : unsigned {
  kPure = 1 << 0,       // Its results depend on its operands alone, so two equal instructions are one.
  kWrites = 1 << 1,     // It may write through each reference among its operands.
  kAllocates = 1 << 2,  // Its result is a reference to new memory.
  kOpaque = 1 << 3,     // It runs code that is not in sight, or touches the world outside.
  kLate = 1 << 4,       // It is made after differentiation, and has no derivative.
};

// The one field of `Attributes` that an operation has, if any.
enum class Attribute : std::uint8_t { kNone, kPrim, kAxis, kCallee, kExternal, kText, kFailure, kSpace, kFlags };

struct OpInfo {
  Op op;
  std::string_view name;
  int fewest_operands;
  bool takes_more;
  Attribute attribute;
  unsigned traits;
};

const OpInfo& info(Op op);
std::optional<Op> find_op(std::string_view name);
inline bool has(Op op, Trait trait) { return (info(op).traits & trait) != 0; }

}  // namespace ksc::ir
