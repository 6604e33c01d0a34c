// What a program that ksc loads adds to the CPU's calling convention.
#pragma once

#include "ks/cuda/detail/buffer.h"
#include "ks/detail/plugin.h"

namespace ks::cuda::detail {

template <class Ours>
auto read_argument(const Argument& leaf) {
  using OnCpu = typename Flat<Ours>::template In<HostSpace>;
  const auto send = [](const auto& host) {
    const auto array = DeviceSpace::mirror(host);
    if constexpr (Portable<typename decltype(array)::Element>) array.buffer()->copy_to_device();
    return array;
  };
  if constexpr (Flat<Ours>::kLevels > 1) {
    return read_nested<OnCpu>(leaf).map(send);
  } else if constexpr (AnyArray<Ours>) {
    return send(read_dense<OnCpu>(leaf));
  } else {
    return read_dense<Ours>(leaf);
  }
}

// One call, which makes no wait of its own for its checks or its results.
struct WholeCall : Call {
  WholeCall() : Call(nullptr) {
#ifdef KS_COUNT_OPERATIONS
    sim::counts = {};
#endif
  }

  static void finish() {
    queue().wait();
#ifdef KS_COUNT_OPERATIONS
    const auto [global_bytes, atomics, launches, waits] = sim::counts;
    std::fprintf(stderr, "global bytes: %zu\natomics: %zu\nlaunches: %zu\nwaits: %zu\n", global_bytes, atomics,
                 launches, waits - 1);
#endif
  }
};

template <class Boxed>
auto on_host(const Nested<Boxed>& rows) {
  return rows.map([](const auto& array) { return on_host(array); });
}

}  // namespace ks::cuda::detail
