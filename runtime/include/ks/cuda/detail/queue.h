// The work that one call queues on a stream.
#pragma once

#include "ks/cuda/detail/device_memory.h"
#include "ks/detail/memory.h"

namespace ks::cuda::detail {

// Whether a call waits to learn that its checks have passed.
enum class Returns : bool { kAtOnce, kWhenChecked };

// See Note [Failures on the device].
class Queue {
 public:
  Queue(cudaStream_t handle, Returns when) : stream(handle), returns(when) {}

  DeviceMemory allocate(std::size_t bytes, const char* where) const { return {bytes, stream, where}; }

  Status* status() {
    if (status_.data() == nullptr) {
      status_ = allocate(sizeof(Status), kInCuda);
      check(cudaMemsetAsync(status_.data(), 0, sizeof(Status), stream));
    }
    return static_cast<Status*>(status_.data());
  }

  // For the next kernel. It need not look for a failure if no kernel since the last wait could have had one.
  Watch watch(Report report) {
    const bool looks = may_have_failed_;
    may_have_failed_ |= report != nullptr;
    return {may_have_failed_ ? status() : nullptr, report, ++launches_, looks};
  }

  // Waits for all that is queued, and throws the error of the first check that failed.
  void wait(const char* where = kInCuda) {
    refuse_capture(where);
    Status seen{};
    if (may_have_failed_) check(cudaMemcpyAsync(&seen, status(), sizeof seen, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    may_have_failed_ = false;
    if (seen.failed_launch != 0) {
      status_ = {};
      seen.failure.report(seen.failure);
    }
    Gpu::throw_if_failed();
  }

  // Before the host does what an earlier failure should have prevented.
  void settle() {
    if (may_have_failed_) wait();
  }

  bool is_captured() const {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &capture));
    return capture != cudaStreamCaptureStatusNone;
  }

  // Before any work that a wait is to follow.
  void refuse_capture(const char* where) const {
    if (is_captured()) fail(where, "the host needs to wait for the device here, which a CUDA graph cannot capture");
  }

  // At the end of the call. One that is to return when checked waits here, unless it is being captured.
  bool may_have_failed() {
    if (may_have_failed_ && returns == Returns::kWhenChecked && !is_captured()) wait();
    return may_have_failed_;
  }

  const cudaStream_t stream;
  const Returns returns;
  Gpu& gpu = Gpu::current();
  DeviceMemory workspace;  // For a library's use.

 private:
  DeviceMemory status_;
  unsigned long long launches_ = 0;
  bool may_have_failed_ = false;
};

// For its lifetime, the work of this thread goes to that stream. A call inside one that waits for its checks does too.
class Call {
 public:
  explicit Call(cudaStream_t stream, Returns returns = Returns::kAtOnce)
      : outer_(current_), queue_(stream, outer_ != nullptr && returns == Returns::kAtOnce ? outer_->returns : returns) {
    Gpu::throw_if_failed();
    current_ = &queue_;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { current_ = outer_; }

  friend Queue& queue();

 private:
  static inline thread_local Queue* current_ = nullptr;
  Queue* const outer_;
  mutable Queue queue_;
};

inline Queue& queue() { return *Call::current_; }

}  // namespace ks::cuda::detail
