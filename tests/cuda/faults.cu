// Commits the fault that its argument names, for the simulator to catch.
#include <cstdio>
#include <string_view>

#include "ks/cuda.h"

namespace {

using namespace ks::cuda::detail::device;

enum class Meeting : unsigned char { kNone, kShuffle, kWarp, kBlock };

__global__ void write_at(float* data, int position) { data[position] = 1; }
__global__ void write_checked(Span<float, 1> span, int position) { store(span[position], 1.0f); }
__global__ void meet_some() {
  if (threadIdx.x < 5) __syncthreads();
}
__global__ void add_carelessly(float* total) { add_alone(*total, 1.0f); }
__global__ void add_from_each_block(float* total, bool is_atomic) {
  if (threadIdx.x == 0) is_atomic ? add_atomically(*total, 1.0f) : add_alone(*total, 1.0f);
}
__global__ void read_what_a_block_adds_to(float* total) {
  if (threadIdx.x == 0) blockIdx.x == 0 ? add_atomically(*total, 1.0f) : static_cast<void>(load(*total));
}
__global__ void pass_on(Meeting meeting, unsigned gap) {
  auto* const shared = reinterpret_cast<float*>(shared_memory());
  store(shared[threadIdx.x], 1.0f);
  if (meeting == Meeting::kShuffle) __shfl_sync(~0U, 0, 0);
  if (meeting == Meeting::kWarp) __syncwarp();
  if (meeting == Meeting::kBlock) __syncthreads();
  load(shared[threadIdx.x ^ gap]);
}
__global__ void wait_for_another_block() { __nanosleep(1); }
__global__ void note_arrival(unsigned* arrivals) {
  arrivals[1 + atomicAdd(arrivals, 1U)] = blockIdx.x * blockDim.x + threadIdx.x;
}

void report(cudaError_t error) {
  if (error != cudaSuccess) std::puts(cudaGetErrorString(error));
}

template <class Kernel, class... Arguments>
void run(unsigned blocks, unsigned threads, Kernel kernel, Arguments... arguments) {
  const cudaLaunchConfig_t launch{blocks, threads, threads * sizeof(float), nullptr};
  report(cudaLaunchKernelEx(&launch, kernel, arguments...));
  cudaStreamSynchronize(nullptr);
}

void race(std::string_view fault, float* total) {
  if (fault == "race-in-a-block") run(1, 8, add_carelessly, total);
  if (fault == "race-of-blocks") run(2, 8, add_from_each_block, total, false);
  if (fault == "race-with-an-atomic") run(2, 8, read_what_a_block_adds_to, total);
  if (fault == "no-barrier") run(1, 64, pass_on, Meeting::kNone, 1U);
  if (fault == "only-a-shuffle") run(1, 64, pass_on, Meeting::kShuffle, 1U);
  if (fault == "only-the-warp") run(1, 64, pass_on, Meeting::kWarp, 32U);
  if (fault == "not-cooperative") run(2, 8, wait_for_another_block);
  if (fault != "no-race") return;
  run(2, 8, add_from_each_block, total, true);
  run(1, 1, add_carelessly, total);
  run(2, 64, pass_on, Meeting::kWarp, 1U);
  run(2, 64, pass_on, Meeting::kBlock, 32U);
}

void break_a_capture(std::string_view fault, float* data) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  if (fault == "capture-a-wait") report(cudaStreamSynchronize(stream));
  if (fault == "capture-a-malloc") report(cudaMalloc(&data, 4));
  if (fault == "capture-the-default-stream") report(cudaMemsetAsync(data, 0, 4));
  report(cudaStreamEndCapture(stream, &graph));
  cudaStreamDestroy(stream);
}

}  // namespace

int main(int, char** words) {
  const std::string_view fault = words[1];
  ks::cuda::Tensor<float, 1> tensor({8}, nullptr);
  float on_host[4] = {7};
  if (fault == "host-read") return *static_cast<volatile float*>(tensor.data()) == 0 ? 0 : 2;
  if (fault == "overrun") run(1, 1, write_at, tensor.data(), 8);
  if (fault == "underrun") run(1, 1, write_checked, Span<float, 1>{tensor.data() + 1, {2}}, -1);
  if (fault == "host-pointer") run(1, 1, write_checked, Span<float, 1>{on_host, {4}}, 0);
  if (fault == "barrier") run(1, 8, meet_some);
  if (fault == "empty-grid") run(0, 8, meet_some);
  race(fault, tensor.data());
  if (fault.starts_with("capture")) break_a_capture(fault, tensor.data());
  if (fault == "no-wait") {
    cudaMemcpyAsync(on_host, tensor.data(), sizeof on_host, cudaMemcpyDeviceToHost, nullptr);
    std::printf("%g\n", on_host[0]);
    cudaStreamSynchronize(nullptr);
  }
  if (fault == "order") {
    unsigned* arrivals = nullptr;
    unsigned seen[1 + 4 * 8];
    cudaMalloc(&arrivals, sizeof seen);
    cudaMemsetAsync(arrivals, 0, sizeof seen);
    run(4, 8, note_arrival, arrivals);
    cudaMemcpyAsync(seen, arrivals, sizeof seen, cudaMemcpyDeviceToHost);
    cudaFree(arrivals);
    for (unsigned k = 1; k <= seen[0]; ++k) std::printf("%u ", seen[k]);
  }
}
