// Conversions of narrow elements, one at a time and in lanes.
#include "ks/detail/narrow_lanes.h"
#include "runtime/simd_checks.h"

namespace ks::test::KS_TEST_SET {
namespace {

using namespace detail;

constexpr int kWidth = kLanes<float>;
constexpr unsigned kSign = 0x8000;

template <class T>
struct Format {
  static constexpr int kFractionBits = __is_same(T, Float16) ? 10 : 7;
  static constexpr int kBias = __is_same(T, Float16) ? 15 : 127;
  static constexpr unsigned kInfinity = (2 * kBias + 1) << kFractionBits;

  // By the definition. It takes infinity for the next power of two, as rounding does.
  static double magnitude(unsigned bits) {
    const int exponent = static_cast<int>(bits >> kFractionBits);
    const unsigned fraction = bits % (1U << kFractionBits) + (exponent > 0 ? 1U << kFractionBits : 0);
    return __builtin_ldexp(fraction, (exponent > 0 ? exponent : 1) - kBias - kFractionBits);
  }
};

template <class T>
[[gnu::noinline]] bool widens_to(unsigned bits, float expected) {
  T elements[kWidth] = {};
  T& element = elements[bits % kWidth];
  element.bits = static_cast<std::uint16_t>(bits);
  return same<float>(element, expected) && same(load<kWidth>(elements, AllLanes())[bits % kWidth], expected);
}

template <class T>
[[gnu::noinline]] bool narrows_to(float number, unsigned bits) {
  T alone;
  alone = number;
  T lanes[kWidth];
  store(lanes, simd<float, kWidth>(number), AllLanes());
  if (number != number) return same<float>(alone, number) && same<float>(lanes[bits % kWidth], number);
  return alone.bits == bits && lanes[bits % kWidth].bits == bits;
}

template <class T>
void check_conversions() {
  using F = Format<T>;
  bool widens = true, keeps = true, rounds = true;
  for (unsigned bits = 0; bits < 2 * kSign; ++bits) {
    const unsigned low = bits % kSign;
    const float sign = bits < kSign ? 1 : -1;
    const float value = low < F::kInfinity    ? sign * static_cast<float>(F::magnitude(low))
                        : low == F::kInfinity ? sign * __builtin_inff()
                                              : __builtin_nanf("");
    widens &= widens_to<T>(bits, value);
    keeps &= narrows_to<T>(value, bits);
    if (low >= F::kInfinity) continue;
    const float tie = sign * static_cast<float>((F::magnitude(low) + F::magnitude(low + 1)) / 2);
    rounds &= narrows_to<T>(tie, bits + bits % 2) && narrows_to<T>(__builtin_nextafterf(tie, 0), bits) &&
              narrows_to<T>(__builtin_nextafterf(tie, sign * __builtin_inff()), bits + 1);
  }
  expect(widens, "every element widens exactly", __PRETTY_FUNCTION__);
  expect(keeps, "every element narrows to itself", __PRETTY_FUNCTION__);
  expect(rounds, "to nearest, and ties to even", __PRETTY_FUNCTION__);
  expect(narrows_to<T>(__FLT_MAX__, F::kInfinity) && narrows_to<T>(-__FLT_DENORM_MIN__, kSign), "extremes");
  constexpr unsigned kNans[] = {0x7f800001, 0x7fffffff, 0xff800001, 0xffffffff};
  for (const unsigned nan : kNans)
    expect(narrows_to<T>(__builtin_bit_cast(float, nan), 0), "any NaN stays one", __PRETTY_FUNCTION__);
}

}  // namespace

void check_narrow() {
  check_conversions<Float16>();
  check_conversions<BFloat16>();
}

}  // namespace ks::test::KS_TEST_SET
