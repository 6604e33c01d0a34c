#include "runtime/math_kernels.h"

#include "ks/detail/math/cos.h"
#include "ks/detail/math/erf.h"
#include "ks/detail/math/erfc.h"
#include "ks/detail/math/exp.h"
#include "ks/detail/math/expm1.h"
#include "ks/detail/math/log.h"
#include "ks/detail/math/log1p.h"
#include "ks/detail/math/sigmoid.h"
#include "ks/detail/math/sigmoid_slope.h"
#include "ks/detail/math/sin.h"
#include "ks/detail/math/softplus.h"
#include "ks/detail/math/tanh.h"
#include "ks/detail/simd.h"

namespace ks::test::KS_TEST_SET {
namespace {

using namespace detail;

template <class T, class Function>
void apply(const T* x, T* y, std::int64_t size, Function function) {
  constexpr int N = kLanes<T>;
  const auto step = [&](std::int64_t i, auto m) { store(y + i, function(load<N>(x + i, m)), m); };
  std::int64_t i = 0;
  for (; i + N <= size; i += N) step(i, AllLanes{});
  step(i, first_lanes<N>(size - i));
}

#define KS_KERNEL(name) [](const T* x, T* y, std::int64_t size) { apply(x, y, size, [](auto v) { return name(v); }); },
template <class T>
constexpr Kernel<T> kKernels[] = {KS_FOR_EACH_FUNCTION(KS_KERNEL)};

#define KS_QUOTE(name) #name
#define KS_QUOTE_VALUE(macro) KS_QUOTE(macro)

}  // namespace

extern const MathKernels kMathKernels{KS_QUOTE_VALUE(KS_TEST_SET), kKernels<float>, kKernels<double>};

}  // namespace ks::test::KS_TEST_SET
