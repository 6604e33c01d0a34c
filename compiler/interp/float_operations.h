// Every operation from Floats to a Float but addition, with its partial derivatives. Both modes read the same ones.
#pragma once

#include "interp/arithmetic.h"

namespace ksc::interp {

extern const FloatOperation kSub, kMul, kDiv, kMod, kNeg, kAbs, kMin, kMax, kFloor, kGuardedMul, kCover;
extern const FloatOperation kExp, kExpm1, kLog, kLog1p, kSqrt, kPow, kPowInteger;
extern const FloatOperation kSin, kCos, kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kTanh;
extern const FloatOperation kErf, kErfc, kLgamma, kSigmoid, kSoftplus;
// Its second operand, if it has one, asks for that derivative of digamma.
extern const FloatOperation kDigamma;

}  // namespace ksc::interp
