#pragma once

#include <cstdint>

namespace ksc::types {

// The operations that the language cannot write for itself. Each takes the argument that docs/ gives for it.
// clang-format off
enum class Primitive : std::uint8_t {
  // On scalars. The first group takes Floats or Integers.
  kAdd, kSub, kMul, kDiv, kMod, kNeg, kAbs, kMin, kMax, kLt, kGt, kLte, kGte,
  kAnd, kOr, kNot, kToFloat, kToInteger, kRanHash,
  kExp, kExpm1, kLog, kLog1p, kSqrt, kSin, kCos, kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kTanh,
  kErf, kErfc, kLgamma, kDigamma, kSigmoid, kSoftplus, kFloor,
  kPow,         // Float, Float.
  kPowInteger,  // Float, Integer.
  kAccumulate,  // kAdd, which a loop may regroup.

  // On a Vec Float.
  kVecMax, kVecMin, kVecImax, kVecImin,

  // On values of many types.
  kGet,  // PrimitiveCall::part says which.
  kBuild, kIndex, kSize, kSum, kSumBuild, kFold, kScan, kIterate, kWhile, kMap, kMap2, kSet, kAddAt,
  kVecInit,  // The argument is always the tuple of the elements.
  kConstVec, kDelta, kDeltaVec, kDiag, kUnzip, kBuildFromSparse, kBuildFromSparseTupled,
  kGather, kScatterAdd, kSlice, kReshape,
  kShape, kEq, kNe, kTsAdd, kTsScale, kTsNeg, kTsDot,
  kPrint,  // The argument is always the tuple of the items.
  kTrace, kCheck, kBench, kStopGradient, kCheckpoint,

  // For the prelude and generated functions alone.
  kSameSize,     // (a, b), two Integers: a, or the run-time error for sizes that do not match.
  kRequire,      // (c, message, n): n, or the run-time error with that text, a literal, unless c holds.
  kGuardedMul,   // (a, b), two Floats: 0 if a is, whatever b is, and else their product.
  kZeroTangent,  // x: the zero of x's tangent type, with x's shape.
  kRetype,       // x: the same value, into or out of an opaque type or a record.
  kUniform,      // (seed, i, half): a Float in [0, 1) from that half of Philox's 128 bits.
  kIsLarge,      // n: whether a matrix of that size is to go to a library, which not every back end has.
  kCover,        // (a, b), of one type: a, which for a sparsity pattern depends on b too.

  // These take a `lam` and its argument, and `specialize` makes calls of them.
  kCall, kGrad, kValueAndGrad, kJvp, kVjp, kRoot,
  kValueOf,                              // As derived code finds it, without printing.
  kJacobianSparsity, kHessianSparsity,  // The rows and the columns of the entries.
  kCovering,                             // f: the same `lam`, which runs both branches of each `if` on Floats.
};
// clang-format on

}  // namespace ksc::types
