// What the C interface needs to know of a GPU.
#pragma once

#include "ks/cuda.h"
#include "ks/detail/c_boundary.h"

template <>
struct ks::detail::c::CurrentDevice<ks::cuda::detail::DeviceSpace> {
  static DLDevice get() {
    DLDevice device{kDLCUDA, 0};
    cuda::detail::check(cudaGetDevice(&device.device_id));
    return device;
  }

  // For freeing memory: the default stream is that of the current device, which may have changed.
  static void with(DLDevice device, const auto& work) {
    int current = 0;
    const bool moves = cudaGetDevice(&current) == cudaSuccess && current != device.device_id;
    if (moves) cudaSetDevice(device.device_id);
    work();
    if (moves) cudaSetDevice(current);
  }
};
