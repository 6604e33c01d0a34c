#include "ir/prim.h"

#include <iterator>

namespace ksc::ir {
namespace {

using enum PrimKind;
constexpr std::optional<Scalar> kSame = std::nullopt;
constexpr Scalar kB = Scalar::kBool;
constexpr Scalar kI = Scalar::kInt;
constexpr Scalar kF = Scalar::kFloat;

constexpr PrimInfo kPrims[] = {
    {Prim::kAdd, "add", 2, kSame, 1, true},
    {Prim::kSub, "sub", 2, kSame, 1, true},
    {Prim::kMul, "mul", 2, kSame, 1, true},
    {Prim::kDiv, "div", 2, kSame, 8, true},
    {Prim::kMod, "mod", 2, kI, 8, false},
    {Prim::kNeg, "neg", 1, kSame, 1, true},
    {Prim::kAbs, "abs", 1, kSame, 1, true},
    {Prim::kMin, "min", 2, kSame, 2, true},
    {Prim::kMax, "max", 2, kSame, 2, true},
    {Prim::kLt, "lt", 2, kB, 1, true},
    {Prim::kLe, "le", 2, kB, 1, true},
    {Prim::kEq, "eq", 2, kB, 1, true},
    {Prim::kNe, "ne", 2, kB, 1, true},
    {Prim::kAnd, "and", 2, kB, 1, true},
    {Prim::kOr, "or", 2, kB, 1, true},
    {Prim::kNot, "not", 1, kB, 1, true},
    {Prim::kSelect, "select", 3, kSame, 1, true},
    {Prim::kInRange, "in_range", 2, kB, 1, true},
    {Prim::kTileStart, "tile_start", 2, kI, 1, true},
    {Prim::kToFloat, "to_float", 1, kF, 1, true},
    {Prim::kToInt, "to_int", 1, kI, 2, false},
    {Prim::kRanHash, "ranhash", 1, kF, 16, false},
    {Prim::kFloor, "floor", 1, kF, 1, true},
    {Prim::kSign, "sign", 1, kF, 2, true},
    {Prim::kUniform, "uniform", 3, kF, 60, false},
    {Prim::kFmod, "fmod", 2, kF, 16, true},
    {Prim::kSqrt, "sqrt", 1, kF, 10, true},
    {Prim::kExp, "exp", 1, kF, 16, true, kApproximate},
    {Prim::kExpm1, "expm1", 1, kF, 20, true, kApproximate},
    {Prim::kLog, "log", 1, kF, 20, true, kApproximate},
    {Prim::kLog1p, "log1p", 1, kF, 24, true, kApproximate},
    {Prim::kSin, "sin", 1, kF, 24, true, kApproximate},
    {Prim::kCos, "cos", 1, kF, 24, true, kApproximate},
    {Prim::kTanh, "tanh", 1, kF, 24, true, kApproximate},
    {Prim::kErf, "erf", 1, kF, 24, true, kApproximate},
    {Prim::kErfc, "erfc", 1, kF, 40, true, kApproximate},
    {Prim::kSigmoid, "sigmoid", 1, kF, 24, true, kApproximate},
    {Prim::kSigmoidSlope, "sigmoid_slope", 1, kF, 24, true, kApproximate},
    {Prim::kSoftplus, "softplus", 1, kF, 40, true, kApproximate},
    {Prim::kTan, "tan", 1, kF, 40, false, kApproximate},
    {Prim::kAsin, "asin", 1, kF, 40, false, kApproximate},
    {Prim::kAcos, "acos", 1, kF, 40, false, kApproximate},
    {Prim::kAtan, "atan", 1, kF, 40, false, kApproximate},
    {Prim::kAtan2, "atan2", 2, kF, 60, false, kApproximate},
    {Prim::kSinh, "sinh", 1, kF, 40, false, kApproximate},
    {Prim::kCosh, "cosh", 1, kF, 40, false, kApproximate},
    {Prim::kLgamma, "lgamma", 1, kF, 60, false, kApproximate},
    {Prim::kPow, "pow", 2, kF, 60, false, kApproximate},
    {Prim::kPowInt, "pow_int", 2, kF, 20, false, kApproximate},
    {Prim::kPolygamma, "polygamma", 2, kF, 100, false, kApproximate},
    {Prim::kGuardedMul, "guarded_mul", 2, kF, 2, true},
    {Prim::kGuardedMulBoth, "guarded_mul_both", 2, kF, 3, true},
    {Prim::kGuardedDiv, "guarded_div", 2, kF, 9, true},
    {Prim::kSurrogate, "surrogate", 2, kF, 0, true},
    {Prim::kCopy, "copy", 1, kSame, 0, true},
    {Prim::kAccumulate, "accumulate", 2, kSame, 1, true},
    {Prim::kIsEmpty, "is_empty", 1, kB, 1, false},
    {Prim::kIsLarge, "is_large", 1, kB, 1, false},
    {Prim::kCover, "cover", 2, kF, 0, true},
    {Prim::kInput, "input_node", 1, Scalar::kRecord, 20, false},
    {Prim::kInteract, "interact", 2, kSame, 20, false},
    {Prim::kLanes, "lanes", 0, kI, 0, true, kFromLanes},
    {Prim::kBroadcast, "broadcast", 1, kSame, 0, true, kToLanes},
    {Prim::kIota, "iota", 1, kI, 1, true, kToLanes},
    {Prim::kFirstLanes, "first_lanes", 1, kB, 2, true, kToLanes},
    {Prim::kAnyLane, "any", 1, kB, 1, true, kFromLanes},
    {Prim::kFirstLane, "first_lane_of", 2, kSame, 1, true, kFromLanes},
    {Prim::kSumLanes, "reduce_add", 1, kSame, 8, true, kFromLanes},
    {Prim::kMinLanes, "reduce_min", 1, kSame, 8, true, kFromLanes},
    {Prim::kMaxLanes, "reduce_max", 1, kSame, 8, true, kFromLanes},
};

constexpr bool rows_are_in_order() {
  for (std::size_t row = 0; row < std::size(kPrims); ++row) {
    if (kPrims[row].prim != static_cast<Prim>(row)) return false;
  }
  return kPrims[std::size(kPrims) - 1].prim == Prim::kMaxLanes;
}
static_assert(rows_are_in_order());

}  // namespace

const PrimInfo& info(Prim prim) { return kPrims[static_cast<std::size_t>(prim)]; }

std::optional<Prim> find_prim(std::string_view name) {
  for (const PrimInfo& row : kPrims) {
    if (row.name == name) return row.prim;
  }
  return std::nullopt;
}

}  // namespace ksc::ir
