// What the process knows of each GPU, and keeps on it.
#pragma once

#include "ks/cuda/detail/check.h"
#include "ks/cuda/detail/once.h"

namespace ks::cuda::detail {

class Gpu {
 public:
  static constexpr int kMostDevices = 256;

  static Gpu& current() {
    static Gpu* all[kMostDevices] = {};
    int ordinal = 0;
    check(cudaGetDevice(&ordinal));
    if (ordinal >= kMostDevices) fail(kInCuda, "device %d is beyond those that ksc can use", ordinal);
    return *once(all[ordinal], [&] { return new Gpu(ordinal); });
  }

  // Throws the error of a failure that any of them has posted. See Note [Failures on the device].
  static void throw_if_failed() {
    for (Gpu* gpu = __atomic_load_n(&latest_, __ATOMIC_ACQUIRE); gpu != nullptr; gpu = gpu->earlier_) {
      Mailbox* const box = __atomic_load_n(&gpu->mailbox_, __ATOMIC_ACQUIRE);
      if (box != nullptr && is_full(*box)) take_from(*box);
    }
  }

  // How many threads run at once.
  Int capacity() const { return Int{processors} * threads_per_processor; }

  // The default pool gives its memory back at each synchronisation, and is the application's to configure.
  cudaMemPool_t pool() {
    return once(pool_, [&] {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location.type = cudaMemLocationTypeDevice;
      properties.location.id = ordinal;
      cudaMemPool_t made = nullptr;
      check(cudaMemPoolCreate(&made, &properties));
      std::uint64_t keeps_all = UINT64_MAX;
      check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &keeps_all));
      return made;
    });
  }
  void trim_pool() {
    if (__atomic_load_n(&pool_, __ATOMIC_ACQUIRE) != nullptr) check(cudaMemPoolTrimTo(pool_, 0));
  }

  // With unified addressing, the device knows it by the same address.
  Mailbox* mailbox() {
    return once(mailbox_, [] {
      void* memory = nullptr;
      check(cudaHostAlloc(&memory, sizeof(Mailbox), cudaHostAllocMapped | cudaHostAllocPortable));
      return &(*static_cast<Mailbox*>(memory) = {});
    });
  }

  const int ordinal;
  const int generation = fact(cudaDevAttrComputeCapabilityMajor);
  const int processors = fact(cudaDevAttrMultiProcessorCount);
  const int threads_per_processor = fact(cudaDevAttrMaxThreadsPerMultiProcessor);
  const int usual_shared_bytes = fact(cudaDevAttrMaxSharedMemoryPerBlock);
  const int most_shared_bytes = fact(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const bool blocks_can_cooperate = fact(cudaDevAttrCooperativeLaunch) != 0;

 private:
  explicit Gpu(int number) : ordinal(number), earlier_(latest_) { __atomic_store_n(&latest_, this, __ATOMIC_RELEASE); }

  int fact(cudaDeviceAttr attribute) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, ordinal));
    return value;
  }

  static bool is_full(const Mailbox& box) {
    return __atomic_load_n(&box.posted, __ATOMIC_ACQUIRE) != __atomic_load_n(&box.taken, __ATOMIC_RELAXED);
  }

  [[gnu::cold]] static void take_from(Mailbox& box) {
    const SettingUp alone;
    if (!is_full(box)) return;
    const Failure failure = box.failure;
    __atomic_store_n(&box.taken, box.taken + 1, __ATOMIC_RELEASE);
    failure.report(failure);
  }

  static inline Gpu* latest_ = nullptr;
  Gpu* const earlier_;
  cudaMemPool_t pool_ = nullptr;
  Mailbox* mailbox_ = nullptr;
};

}  // namespace ks::cuda::detail
