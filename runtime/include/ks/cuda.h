// The types in the signatures of functions generated for CUDA: those of ks/ks.h, with their scalars in device memory.
#pragma once

#include "ks/cuda/detail/views.h"
#include "ks/ks.h"

namespace ks::cuda {

template <class T, int Rank>
using View = ks::View<T, Rank, detail::DeviceSpace>;
template <class T, int Rank>
using Tensor = ks::Tensor<T, Rank, detail::DeviceSpace>;
template <class T, int Outer = 1, int Inner = 1, int... Deeper>
using Ragged = BasicRagged<detail::DeviceSpace, T, Outer, Inner, Deeper...>;
template <class T, int... Ranks>
using RaggedView = BasicRaggedView<detail::DeviceSpace, T, Ranks...>;
template <class T, int Rank>
using Out = ks::Out<T, Rank, detail::DeviceSpace>;

// Waits for the stream, and throws ks::Error if a check has failed on the device and nothing has yet said so.
inline void synchronize(cudaStream_t stream = nullptr) { detail::Queue(stream, detail::Returns::kAtOnce).wait(); }

// Copies the elements to the host. It waits for the stream, as `synchronize` does.
template <class T, int Rank, class Element = std::remove_const_t<T>>
ks::Tensor<Element, Rank> to_host(View<T, Rank> view, cudaStream_t stream = nullptr) {
  const detail::Call call(stream);
  return detail::Access::tensor(detail::download(detail::contiguous(View<const Element, Rank>(view))));
}

// Gives the memory that is kept for later calls back to the current device. Synchronize first, to free all of it.
inline void release_memory() { detail::Gpu::current().trim_pool(); }

// From now on, results and temporaries take their memory from that allocator, or from ksc's own pool if it is null.
// It must outlive all that it allocates.
inline void set_allocator(const ks_allocator* allocator) {
  __atomic_store_n(&detail::current_allocator, allocator, __ATOMIC_RELEASE);
}

}  // namespace ks::cuda
