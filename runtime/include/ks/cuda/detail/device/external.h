// Calls, from a kernel, of the __device__ function that gives an `edef` its body.
#pragma once

#include "ks/cuda.h"
#include "ks/detail/external.h"

namespace ks::cuda::detail::device {

template <class Call, class... Arguments>
inline constexpr bool kHasBody = !std::is_same_v<std::invoke_result_t<Call, Arguments...>, NoBody>;

// False if the program has given it none.
template <class Expected, class Call, class... Arguments>
KS_DEVICE bool try_external([[maybe_unused]] Expected& result, [[maybe_unused]] const Call& call,
                            [[maybe_unused]] const Arguments&... arguments) {
  if constexpr (kHasBody<Call, Arguments...>) result = call(arguments...);
  return kHasBody<Call, Arguments...>;
}

}  // namespace ks::cuda::detail::device
