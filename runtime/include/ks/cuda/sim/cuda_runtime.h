// A stand-in for the part of the CUDA runtime that ksc's code uses, for machines with no GPU. With this folder on the
// include path, a C++ compiler builds the source that nvcc would. It proves logic, never speed.
#pragma once

#define KS_CUDA_SIM

#include "ks/cuda/sim/capture.h"
#include "ks/cuda/sim/device.h"
#include "ks/cuda/sim/intrinsics.h"
#include "ks/detail/timing.h"

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorCooperativeLaunchTooLarge = 720,
  cudaErrorStreamCaptureUnsupported = 900,
  cudaErrorStreamCaptureInvalidated = 901,
  cudaErrorStreamCaptureImplicit = 906,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2, cudaMemcpyDeviceToDevice = 3 };
enum cudaDeviceAttr {
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrCooperativeLaunch = 95,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum cudaLaunchAttributeID { cudaLaunchAttributeCooperative = 2 };
enum cudaMemoryType { cudaMemoryTypeUnregistered = 0, cudaMemoryTypeDevice = 2 };
enum cudaMemAllocationType { cudaMemAllocationTypePinned = 1 };
enum cudaMemLocationType { cudaMemLocationTypeDevice = 1 };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal = 0, cudaStreamCaptureModeRelaxed = 2 };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone = 0, cudaStreamCaptureStatusActive = 1 };
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaHostAllocPortable = 1;
inline constexpr unsigned cudaHostAllocMapped = 2;

using cudaStream_t = ks::cuda::sim::Stream*;
using cudaMemPool_t = ks::cuda::sim::Memory*;

struct cudaMemPoolProps {
  cudaMemAllocationType allocType;
  struct {
    cudaMemLocationType type;
    int id;
  } location;
};
struct cudaPointerAttributes {
  cudaMemoryType type;
};
struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  struct {
    int cooperative;
  } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs = nullptr;
  unsigned numAttrs = 0;
};

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated: return "operation failed due to a previous error during capture";
    case cudaErrorStreamCaptureImplicit: return "the legacy stream would depend on a capturing stream";
  }
  return "unknown error";
}

namespace ks::cuda::sim {

template <class Work>
cudaError_t submit(cudaStream_t stream, const Work& work) {
  return enqueue(stream, work) ? cudaSuccess : cudaErrorStreamCaptureImplicit;
}

inline cudaError_t allocate(void** pointer, std::size_t bytes) {
  const Lock lock;
  *pointer = memory.allocate(bytes);
  return *pointer == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

}  // namespace ks::cuda::sim

inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  namespace sim = ks::cuda::sim;
  switch (attribute) {
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = sim::kUsualSharedBytes; break;
    case cudaDevAttrMultiProcessorCount: *value = sim::kProcessors; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = sim::kThreadsPerProcessor; break;
    case cudaDevAttrComputeCapabilityMajor: *value = 8; break;
    case cudaDevAttrCooperativeLaunch: *value = 1; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = sim::kMostSharedBytes; break;
  }
  return cudaSuccess;
}

// Streams.

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return *stream = new ks::cuda::sim::Stream{.is_apart = flags == cudaStreamNonBlocking}, cudaSuccess;
}
inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  namespace sim = ks::cuda::sim;
  if (sim::Captures::forbid_waiting_for(stream)) return cudaErrorStreamCaptureUnsupported;
  sim::trace("wait");
  if (sim::kCounts) ++sim::counts.waits;
  return sim::finish(stream), cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  ks::cuda::sim::finish(stream);
  return delete stream, cudaSuccess;
}

// Graphs.

using cudaGraph_t = ks::cuda::sim::Graph*;
using cudaGraphExec_t = ks::cuda::sim::Graph*;

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  bool& is_relaxed = ks::cuda::sim::Captures::is_relaxed;
  const bool wanted = *mode == cudaStreamCaptureModeRelaxed;
  *mode = is_relaxed ? cudaStreamCaptureModeRelaxed : cudaStreamCaptureModeGlobal;
  return is_relaxed = wanted, cudaSuccess;
}
inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = ks::cuda::sim::graph_of(stream) != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
inline cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (stream == nullptr || stream->graph != nullptr) return cudaErrorStreamCaptureUnsupported;
  const ks::cuda::sim::Lock lock;
  return ks::cuda::sim::Captures::begin(*stream), cudaSuccess;
}
inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  const ks::cuda::sim::Lock lock;
  if (--graph->owners == 0) delete graph;
  return cudaSuccess;
}
inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  namespace sim = ks::cuda::sim;
  const sim::Lock lock;
  *graph = sim::Captures::end(*stream);
  if (!(*graph)->is_invalid) return cudaSuccess;
  delete *graph;
  return *graph = nullptr, cudaErrorStreamCaptureInvalidated;
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long = 0) {
  return ++(*executable = graph)->owners, cudaSuccess;
}
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return cudaGraphDestroy(executable); }
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  if (graph->has_run && !graph->live.empty()) return cudaErrorInvalidValue;  // It would allocate them again.
  graph->has_run = true;
  ++graph->owners;
  return ks::cuda::sim::submit(stream, [=] {
    graph->tasks.run();
    if (--graph->owners == 0) delete graph;
  });
}

// Events. They read the host's clock, so that a benchmark's logic can be tried.

using cudaEvent_t = ks::cuda::sim::Event*;

inline cudaError_t cudaEventCreate(cudaEvent_t* event) { return *event = new ks::cuda::sim::Event, cudaSuccess; }
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr) {
  event->stream = stream;
  return ks::cuda::sim::submit(stream, [=] { event->seconds = ks::detail::seconds_now(); });
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaStreamSynchronize(event->stream); }
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return *milliseconds = static_cast<float>(1e3 * (end->seconds - start->seconds)), cudaSuccess;
}

// Memory.

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  if (ks::cuda::sim::Captures::forbid_unsafe_calls()) return cudaErrorStreamCaptureUnsupported;
  return *pool = &ks::cuda::sim::memory, cudaSuccess;
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t) { return cudaSuccess; }

template <class T>
cudaError_t cudaMalloc(T** pointer, std::size_t bytes) {
  if (ks::cuda::sim::Captures::forbid_unsafe_calls()) return cudaErrorStreamCaptureUnsupported;
  void* memory = nullptr;
  const cudaError_t result = ks::cuda::sim::allocate(&memory, bytes);
  return *pointer = static_cast<T*>(memory), result;
}
inline cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t, cudaStream_t stream) {
  namespace sim = ks::cuda::sim;
  sim::trace("allocate %zu bytes", bytes);
  const cudaError_t result = sim::allocate(pointer, bytes);
  if (sim::graph_of(stream) != nullptr && result == cudaSuccess) stream->graph->live.push_back(*pointer);
  return result;
}
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  namespace sim = ks::cuda::sim;
  if (pointer == nullptr) return cudaSuccess;
  sim::Graph* const graph = sim::graph_of(stream);
  if (graph == nullptr) return sim::submit(stream, [=] { sim::memory.release(pointer); });
  if (std::erase(graph->live, pointer) == 0) return cudaErrorInvalidValue;  // A graph frees only its own.
  return graph->freed.push_back(pointer), cudaSuccess;
}
inline cudaError_t cudaFree(void* pointer) {
  if (ks::cuda::sim::Captures::forbid_unsafe_calls()) return cudaErrorStreamCaptureUnsupported;
  cudaFreeAsync(pointer, nullptr);
  return ks::cuda::sim::finish(nullptr), cudaSuccess;
}
inline cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned) {
  if (ks::cuda::sim::Captures::forbid_unsafe_calls()) return cudaErrorStreamCaptureUnsupported;
  return *pointer = std::malloc(bytes), cudaSuccess;
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const ks::cuda::sim::Lock lock;
  attributes->type = ks::cuda::sim::memory.holds(pointer, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void* target, int byte, std::size_t bytes, cudaStream_t stream = nullptr) {
  namespace sim = ks::cuda::sim;
  sim::trace("fill %zu bytes", bytes);
  return sim::submit(stream, [=] {
    sim::require(sim::memory.holds(target, bytes), "a fill is out of range of device memory");
    sim::counts.global_bytes += bytes;
    std::memset(target, byte, bytes);
  });
}

inline cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream = nullptr) {
  namespace sim = ks::cuda::sim;
  const bool downloads = kind == cudaMemcpyDeviceToHost;
  const bool uploads = kind == cudaMemcpyHostToDevice;
  sim::trace("%s %zu bytes", downloads ? "download" : uploads ? "upload" : "copy", bytes);
  if (bytes == 0) return cudaSuccess;
  return sim::submit(stream, [=] {
    sim::require(sim::memory.holds(target, bytes) != downloads && sim::memory.holds(source, bytes) != uploads,
                 "a copy is out of range of device memory, or goes the wrong way");
    sim::counts.global_bytes += downloads || uploads ? bytes : 2 * bytes;
    std::memcpy(target, source, bytes);
  });
}

// Kernels.

inline cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute, int bytes) {
  const ks::cuda::sim::Lock lock;
  if (bytes > ks::cuda::sim::kMostSharedBytes) return cudaErrorInvalidValue;
  return ks::cuda::sim::shared_bytes_allowed(kernel) = bytes, cudaSuccess;
}

inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                                 std::size_t shared_bytes) {
  namespace sim = ks::cuda::sim;
  const sim::Lock lock;
  const bool fits = shared_bytes <= static_cast<std::size_t>(sim::shared_bytes_allowed(kernel));
  return *blocks = fits ? sim::blocks_per_processor(static_cast<std::size_t>(threads), shared_bytes) : 0, cudaSuccess;
}

// A C++ compiler cannot read `<<<...>>>`, so this is the way to launch one.
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* configuration, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  namespace sim = ks::cuda::sim;
  constexpr std::size_t kMostParameterBytes = 32764;
  static_assert((0 + ... + sizeof(Parameters)) <= kMostParameterBytes);
  const sim::Grid grid{configuration->gridDim, configuration->blockDim, configuration->dynamicSmemBytes,
                       configuration->numAttrs > 0 && configuration->attrs->val.cooperative != 0};
  if (!sim::is_launchable(grid.blocks, grid.threads)) return cudaErrorInvalidConfiguration;
  int resident = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, reinterpret_cast<const void*>(kernel), 1, grid.shared_bytes);
  if (resident == 0) return cudaErrorInvalidValue;
  resident = sim::kProcessors * sim::blocks_per_processor(sim::volume(grid.threads), grid.shared_bytes);
  if (grid.is_cooperative && sim::volume(grid.blocks) > static_cast<std::size_t>(resident))
    return cudaErrorCooperativeLaunchTooLarge;
  sim::trace("launch %zu blocks of %zu threads", sim::volume(grid.blocks), sim::volume(grid.threads));
  return sim::submit(configuration->stream, [=, ... copies = Parameters(arguments)] {
    const auto thread = [&] { kernel(copies...); };
    ++sim::counts.launches;
    sim::races().start_kernel();
    sim::scheduler.run(grid, thread);
    sim::Traffic::end_kernel();
  });
}
