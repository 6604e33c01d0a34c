#include "ir/op.h"

#include <algorithm>
#include <iterator>

namespace ksc::ir {
namespace {

using enum Attribute;
constexpr bool kOrMore = true;
constexpr bool kExactly = false;

// clang-format off
constexpr OpInfo kOps[] = {
    {Op::kScalar,       "scalar",        0, kOrMore,  kPrim,     kPure},
    {Op::kSize,         "size",          1, kExactly, kAxis,     kPure},
    {Op::kIndex,        "index",         2, kExactly, kFlags,    kPure},
    {Op::kLiteral,      "literal",       1, kOrMore,  kNone,     kPure},
    {Op::kRebox,        "rebox",         1, kExactly, kNone,     kPure},
    {Op::kStopGradient, "stop_gradient", 1, kExactly, kNone,     kPure},
    {Op::kSet,          "set",           3, kOrMore,  kFlags,    kPure},
    {Op::kIf,           "if",            1, kExactly, kNone,     0},
    {Op::kLoop,         "loop",          1, kOrMore,  kNone,     0},
    {Op::kCheckpoint,   "checkpoint",    0, kExactly, kNone,     0},
    {Op::kCall,         "call",          0, kOrMore,  kCallee,   kOpaque | kWrites},
    {Op::kForward,      "forward",       0, kOrMore,  kCallee,   kOpaque},
    {Op::kReverse,      "reverse",       0, kOrMore,  kCallee,   kOpaque},
    {Op::kExternal,     "external",      0, kOrMore,  kExternal, kOpaque},
    {Op::kBench,        "bench",         0, kExactly, kNone,     kOpaque},
    {Op::kSparsity,     "sparsity",      1, kExactly, kFlags,    0},
    {Op::kMissing,      "missing",       0, kOrMore,  kText,     0},
    {Op::kCheck,        "check",         1, kOrMore,  kFailure,  0},
    {Op::kPrint,        "print",         1, kExactly, kNone,     kOpaque},
    {Op::kZeros,        "zeros",         1, kOrMore,  kSpace,    kAllocates},
    {Op::kZerosLike,    "zeros_like",    1, kExactly, kNone,     kAllocates},
    {Op::kThaw,         "thaw",          1, kExactly, kNone,     kAllocates},
    {Op::kAddTo,        "add_to",        3, kExactly, kFlags,    kWrites},
    {Op::kFreeze,       "freeze",        1, kExactly, kNone,     0},
    {Op::kPack,         "pack",          0, kOrMore,  kFlags,    0},
    {Op::kUnpack,       "unpack",        1, kExactly, kNone,     kPure},
    {Op::kAllocate,     "allocate",      1, kOrMore,  kSpace,    kLate | kAllocates},
    {Op::kMutable,      "mutable",       1, kOrMore,  kSpace,    kLate | kAllocates},
    {Op::kStore,        "store",         3, kExactly, kFlags,    kLate | kWrites},
    {Op::kSegment,      "segment",       4, kOrMore,  kNone,     kLate | kPure},
    {Op::kRagged,       "ragged",        2, kOrMore,  kNone,     kLate},
    {Op::kContract,     "contract",     18, kOrMore,  kFlags,    kLate | kWrites},
    {Op::kClear,        "clear",         1, kExactly, kNone,     kLate | kWrites},
    {Op::kKernel,       "kernel",        0, kExactly, kFlags,    kLate},
    {Op::kBarrier,      "barrier",       0, kExactly, kNone,     kLate},
    {Op::kStage,        "stage",         4, kExactly, kSpace,    kLate | kAllocates},
    {Op::kUnstage,      "unstage",       4, kExactly, kNone,     kLate | kWrites},
    {Op::kLoadLanes,    "load_lanes",    4, kExactly, kNone,     kLate | kPure},
    {Op::kStoreLanes,   "store_lanes",   5, kExactly, kNone,     kLate | kWrites},
    {Op::kAddLanes,     "add_lanes",     5, kExactly, kNone,     kLate | kWrites},
    {Op::kLoadRows,     "load_rows",     7, kExactly, kNone,     kLate | kWrites},
    {Op::kStoreRows,    "store_rows",    7, kExactly, kNone,     kLate | kWrites},
    {Op::kAddRows,      "add_rows",      7, kExactly, kNone,     kLate | kWrites},
    {Op::kPrefetch,     "prefetch",      2, kExactly, kNone,     kLate},
    {Op::kMerge,        "merge",         2, kExactly, kNone,     kLate | kWrites},
};
// clang-format on

constexpr bool rows_are_in_order() {
  for (std::size_t row = 0; row < std::size(kOps); ++row) {
    if (kOps[row].op != static_cast<Op>(row)) return false;
  }
  return kOps[std::size(kOps) - 1].op == Op::kMerge;
}
static_assert(rows_are_in_order());

}  // namespace

const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }

std::optional<Op> find_op(std::string_view name) {
  const auto* const row = std::ranges::find(kOps, name, &OpInfo::name);
  return row == std::end(kOps) ? std::nullopt : std::optional(row->op);
}

}  // namespace ksc::ir
