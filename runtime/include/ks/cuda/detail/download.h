// Lets the Python package, which links no CUDA, read an Integer or a Bool that XLA keeps on the device.
#pragma once

#include "ks/cuda/detail/dlpack.h"

// NOLINTNEXTLINE(misc-definitions-in-headers): the library is one source file.
KS_C_EXPORT ks_status ksc_download(void* host, const void* device, std::size_t bytes, void* stream) try {
  const ks::cuda::detail::Call call(static_cast<cudaStream_t>(stream));
  ks::cuda::detail::check(
      cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, static_cast<cudaStream_t>(stream)));
  ks::cuda::detail::queue().wait();
  return KS_OK;
} catch (...) {
  return ks::detail::c::record_failure();
}
