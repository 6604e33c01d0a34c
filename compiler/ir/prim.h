// The operations on scalars. None has an effect or can trap, so any may run where the program would not have run it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.h"

namespace ksc::ir {

// clang-format off
enum class Prim : std::uint8_t {
  kAdd, kSub, kMul, kDiv, kMod, kNeg, kAbs, kMin, kMax,
  kLt, kLe, kEq, kNe, kAnd, kOr, kNot, kSelect,
  kInRange,  // (i, n): 0 <= i < n, for an n that is not negative.
  kTileStart,  // (number, length): their product, which is known to be an index of some loop.
  kToFloat, kToInt, kRanHash, kFloor, kSign,
  kUniform,  // (seed, i, half): a Float in [0, 1) from that half of Philox's 128 bits.
  kFmod,  // (a, b): the exact remainder, with the sign of a.
  kSqrt, kExp, kExpm1, kLog, kLog1p, kSin, kCos, kTanh, kErf, kErfc, kSigmoid, kSigmoidSlope, kSoftplus,
  kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kLgamma, kPow, kPowInt,
  kPolygamma,  // (x, n): the nth derivative of digamma.

  // See Note [Unused adjoints] in ad/partials.h.
  kGuardedMul,      // (a, b): zero if a is, else a * b.
  kGuardedMulBoth,  // (a, b): zero if either is, else a * b.
  kGuardedDiv,      // (a, b): zero if a is, else a / b.
  kSurrogate,       // (a, b): the value of a, with the derivative of b.
  kCopy,            // (x), of any type. Only `Builder::define` makes one.
  kAccumulate,      // (total, x): their sum, until `parallelize` has had its chance to regroup it.
  kIsEmpty,         // Whether a record is the zero record.
  kIsLarge,         // (n): whether a matrix of that size goes to a library. The machine decides, after differentiation.

  // See Note [Tracing] in ad/tracing.h.
  kCover,     // (a, b): a, which is traced to b too.
  kInput,     // (j): the node for that input.
  kInteract,  // (a, b): the node for a product of two.

  // Only in vector loops.
  kLanes,      // (): how many there are.
  kBroadcast,  // (x)
  kIota,       // (start): start, start + 1, ...
  kFirstLanes,  // (count): the mask of that many lanes.
  kAnyLane,    // (mask)
  kFirstLane,  // (x, mask): x in the first lane of the mask.
  kSumLanes,   // (x)
  kMinLanes,   // (x)
  kMaxLanes,   // (x)
};
// clang-format on

enum class PrimKind : std::uint8_t {
  kPlain,
  kApproximate,  // It is computed to a few ulp by a polynomial or the like, and costs many operations.
  kToLanes,      // It makes a varying value of a uniform one,
  kFromLanes,    // and these the other way.
};

struct PrimInfo {
  Prim prim;
  std::string_view name;
  int arity;
  std::optional<Scalar> result;  // If none, that of the last operand.
  int cost;                      // Roughly, in additions.
  bool has_simd;                 // Otherwise a vector loop calls the scalar function lane by lane.
  PrimKind kind = PrimKind::kPlain;
};

const PrimInfo& info(Prim prim);
std::optional<Prim> find_prim(std::string_view name);

inline bool is_commutative(Prim prim) {
  return prim == Prim::kAdd || prim == Prim::kMul || prim == Prim::kEq || prim == Prim::kNe || prim == Prim::kAnd ||
         prim == Prim::kOr || prim == Prim::kGuardedMulBoth;
}

inline bool is_approximate(Prim prim) { return info(prim).kind == PrimKind::kApproximate; }

}  // namespace ksc::ir
