// Lets a test reach the simulated memory of a library, of which each has its own.
#pragma once

#define EXPORTED extern "C" [[gnu::visibility("default")]]

EXPORTED void* upload(const void* host, std::size_t bytes) {
  void* device = nullptr;
  cudaMalloc(&device, bytes);
  cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice);
  cudaStreamSynchronize(nullptr);
  return device;
}

EXPORTED void download(void* host, const void* device, std::size_t bytes) {
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost);
  cudaStreamSynchronize(nullptr);
}
