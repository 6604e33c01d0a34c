// Simulated device memory. Its pages can be touched only while the device works, and each allocation lies between two
// pages that never can.
#pragma once

#include <signal.h>  // NOLINT(modernize-deprecated-headers): sigaction.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include "ks/cuda/sim/report.h"

namespace ks::cuda::sim {

// A run of bytes that kernels may touch.
struct Extent {
  Extent() = default;
  Extent(char* first, std::size_t count) : data(first), bytes(count) {}
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() { forget_accesses(); }

  bool holds(const void* address, std::size_t count) const {
    const std::size_t offset = distance(data, address);
    return offset <= bytes && count <= bytes - offset;
  }
  void forget_accesses() {
    for (void*& record : accesses) std::free(record), record = nullptr;
  }
  static std::size_t distance(const void* start, const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  }

  char* data = nullptr;
  std::size_t bytes = 0;
  void* accesses[2] = {};  // What races.h remembers of its narrow elements, and of the others.
};

// It has no destructor, as tensors may be freed at any time during exit.
class Memory {
 public:
  // Null if there is no room.
  void* allocate(std::size_t bytes) {
    constexpr std::size_t kAlignment = 32;  // A sector.
    // The system would promise terabytes, which no device has.
    constexpr std::size_t kLargest = std::size_t{256} << 30;
    if (bytes > kLargest) return nullptr;
    if (page_ == 0) start();
    const std::size_t padded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    const std::size_t usable = (padded + page_ - 1) / page_ * page_;
    void* mapping = mmap(nullptr, usable + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    char* pages = static_cast<char*>(mapping) + page_;
    first_ = new Allocation{{pages + usable - padded, bytes}, pages, usable, true, first_};
    return first_->data;
  }

  void release(const void* data) {
    Allocation** link = &first_;
    while (*link != nullptr && (*link)->data != data) link = &(*link)->next;
    Allocation* found = *link;
    require(found != nullptr, "memory is freed that is not allocated");
    munmap(found->pages - page_, found->page_bytes + 2 * page_);
    *link = found->next;
    delete found;
  }

  // The allocation that the bytes lie within, or null. It moves to the front, where the next search starts.
  Extent* find(const void* address, std::size_t bytes) {
    for (Allocation** link = &first_; Allocation* allocation = *link; link = &allocation->next) {
      if (!allocation->holds(address, bytes)) continue;
      *link = allocation->next;
      allocation->next = first_;
      first_ = allocation;
      return allocation;
    }
    return nullptr;
  }
  bool holds(const void* address, std::size_t bytes) { return find(address, bytes) != nullptr; }

  void set_open(bool is_open) {
    // New memory holds NaNs, so that reading it shows. Of a huge allocation, only the pages in use are ever made.
    constexpr std::size_t kMostPoisoned = 1 << 26;
    for (Allocation* allocation = first_; allocation != nullptr; allocation = allocation->next) {
      const int allowed = is_open ? PROT_READ | PROT_WRITE : PROT_NONE;
      require(mprotect(allocation->pages, allocation->page_bytes, allowed) == 0, "there are too many allocations");
      if (is_open && allocation->is_new && allocation->bytes <= kMostPoisoned)
        std::memset(allocation->data, 0xFF, allocation->bytes);
      allocation->is_new = false;
    }
    is_open_ = is_open;
  }

 private:
  // It is as near to the end of its pages as alignment allows.
  struct Allocation : Extent {
    char* pages;
    std::size_t page_bytes;
    bool is_new;
    Allocation* next;
  };

  void start() {
    page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    watched_ = this;
    struct sigaction action {};
    action.sa_sigaction = [](int, siginfo_t* fault, void*) { watched_->explain(fault->si_addr); };
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlier_action_);
  }

  // A fault elsewhere is not ours: it happens again, under the handler that was there before.
  void explain(const void* address) const {
    for (const Allocation* allocation = first_; allocation != nullptr; allocation = allocation->next) {
      if (Extent::distance(allocation->pages - page_, address) < allocation->page_bytes + 2 * page_)
        stop(is_open_ ? "a kernel's access is out of range" : "host code has touched device memory");
    }
    sigaction(SIGSEGV, &earlier_action_, nullptr);
  }

  static inline const Memory* watched_ = nullptr;
  static inline struct sigaction earlier_action_ {};
  Allocation* first_ = nullptr;
  std::size_t page_ = 0;
  bool is_open_ = false;
};

inline constinit Memory memory;

}  // namespace ks::cuda::sim
