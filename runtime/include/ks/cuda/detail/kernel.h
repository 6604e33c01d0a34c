// How the host names a kernel, and starts it. See Note [Dialects].
#pragma once

#include "ks/cuda/detail/plan.h"
#include "ks/cuda/detail/queue.h"

namespace ks::cuda::detail {

// For a launch on the call's stream.
inline cudaLaunchConfig_t configuration_of(Int blocks, Int threads, Int shared_bytes = 0) {
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = dim3(static_cast<unsigned>(blocks));
  configuration.blockDim = dim3(static_cast<unsigned>(threads));
  configuration.dynamicSmemBytes = static_cast<std::size_t>(shared_bytes);
  configuration.stream = queue().stream;
  return configuration;
}

template <class Function>
struct Kernel;

#ifdef KS_KERNELS_APART

// What NVRTC made of this library's kernels.
extern "C" [[gnu::visibility("hidden")]] const char ksc_kernels[];
[[gnu::visibility("hidden")]] inline cudaLibrary_t loaded_kernels = nullptr;

template <class... Parameters>
struct [[gnu::visibility("hidden")]] Kernel<void(Parameters...)> {
  explicit Kernel(const char* name) {
    const cudaLibrary_t library = once(loaded_kernels, [] {
      cudaLibrary_t made = nullptr;
      check(cudaLibraryLoadData(&made, ksc_kernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
      return made;
    });
    cudaKernel_t found = nullptr;
    check(cudaLibraryGetKernel(&found, library, name));
    address = found;
  }

  cudaError_t start(const cudaLaunchConfig_t& configuration, Parameters... arguments) const {
    void* places[] = {&arguments...};
    return cudaLaunchKernelExC(&configuration, address, places);
  }

  const void* address;
};
#define KS_KERNEL(space, name) Kernel<decltype(space::name)>(#name)

#else

template <class... Parameters>
struct Kernel<void(Parameters...)> {
  cudaError_t start(const cudaLaunchConfig_t& configuration, Parameters... arguments) const {
    return cudaLaunchKernelEx(&configuration, function, arguments...);
  }

  void (*function)(Parameters...);
  const void* address = reinterpret_cast<const void*>(function);
};
#define KS_KERNEL(space, name) (Kernel<decltype(space::name)>{space::name})

#endif

}  // namespace ks::cuda::detail
