// The arena and the pool, and what of them is inlined.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <cstddef>
#include <cstdint>
#include <new>

#include "ks/detail/failure.h"
#include "ks/detail/target.h"

namespace ks::detail {

inline constexpr std::size_t kAlignment = 64;

[[noreturn, gnu::cold]] inline void fail_memory(const char* where) {
  fail(where, "there is not enough memory for a tensor");
}

inline void* system_allocate(std::size_t bytes, std::size_t alignment) {
  return ::operator new(bytes, std::align_val_t{alignment}, std::nothrow);
}
inline void system_free(void* memory, std::size_t alignment = kAlignment) {
  ::operator delete(memory, std::align_val_t{alignment});
}

// For a lock that is almost never wanted by two threads.
class SpinGuard {
 public:
  explicit SpinGuard(bool& lock) : lock_(lock) {
    while (__atomic_test_and_set(&lock_, __ATOMIC_ACQUIRE)) sched_yield();
  }
  SpinGuard(const SpinGuard&) = delete;
  SpinGuard& operator=(const SpinGuard&) = delete;
  ~SpinGuard() { __atomic_clear(&lock_, __ATOMIC_RELEASE); }

 private:
  bool& lock_;
};

// The start of a counted allocation.
struct Block {
  union {
    long references;
    Block* next;  // Once it is dead.
  };
  void (*destroy)(Block*);  // Ends the lives of the contents, if they need it.
  std::size_t count;        // Of elements.
  unsigned size_class;
};

#ifdef KS_COUNT_OPERATIONS
struct Counters {
  long long operations = 0;
  long long bytes = 0;
  long long live_bytes = 0;
  long long peak_bytes = 0;

  void add_bytes(long long more) {
    bytes += more > 0 ? more : 0;
    live_bytes += more;
    if (live_bytes > peak_bytes) peak_bytes = live_bytes;
  }
};
inline thread_local Counters counters;
#endif

// Other threads may free the arena's unused segments and the pool's large blocks, so `lock_` guards those.
class Memory {
 public:
  // Where the arena's next allocation starts.
  struct Segment;
  struct Mark {
    Segment* segment = nullptr;
    char* top = nullptr;
    char* end = nullptr;
  };
  struct alignas(kAlignment) Segment {
    Segment* next;
    std::size_t bytes;
  };

  static Memory& local() {
    static constinit thread_local Memory memory;
    return memory;
  }

  Mark mark() const { return mark_; }
  void release_to(Mark mark) {
    mark_.top = mark.top;
    mark_.end = mark.end;
    __atomic_store_n(&mark_.segment, mark.segment, __ATOMIC_RELEASE);
  }

  void* bump(std::size_t bytes, const char* where) {
    bytes = (bytes + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > static_cast<std::size_t>(mark_.end - mark_.top)) next_segment(bytes, where);
    mark_.top += bytes;
    return mark_.top - bytes;
  }

  Block* new_block(std::size_t bytes, const char* where) {
    const unsigned size_class = class_of(bytes);
    Block* block = size_class < kFirstLargeClass ? take_idle(size_class, small_bytes_) : take_large(size_class);
    if (block == nullptr) block = make_block(size_class, where);
    *block = {{1}, nullptr, 0, size_class};
    count_bytes(static_cast<long long>(bytes_of(size_class)));
    return block;
  }

  KS_PREBUILT void free_block(Block* block);
  // Gives back to the system all that is not in use.
  KS_PREBUILT void trim();

 private:
  static constexpr unsigned kClasses = 256;
  static constexpr unsigned kFirstLoneClass = 24;   // Above 256 bytes.
  static constexpr unsigned kFirstLargeClass = 48;  // Above 16 KiB.
  static constexpr std::size_t kFirstSegment = 1 << 16;
  static constexpr std::size_t kLargestGrowth = 1 << 19;
  static constexpr std::size_t kPoolLimit = std::size_t{1} << 30;

  // Small blocks are made side by side, so that a walk over many records goes through memory in order.
  static constexpr std::size_t kSlabBytes = 1 << 14;
  struct alignas(kAlignment) Slab {
    std::size_t blocks;  // That have not been given back.
  };

  // Four classes to each doubling, from 64 bytes.
  static unsigned class_of(std::size_t bytes) {
    const std::size_t last = bytes <= kAlignment ? kAlignment - 1 : bytes - 1;
    const auto shift = static_cast<unsigned>(61 - __builtin_clzll(last));
    return 4 * shift + static_cast<unsigned>(last >> shift & 3);
  }
  static std::size_t bytes_of(unsigned size_class) { return std::size_t{5 + size_class % 4} << size_class / 4; }

  static void count_bytes([[maybe_unused]] long long bytes) {
#ifdef KS_COUNT_OPERATIONS
    counters.add_bytes(bytes);
#endif
  }

  Block* take_idle(unsigned size_class, std::size_t& pooled_bytes) {
    Block* block = free_[size_class];
    if (block == nullptr) return nullptr;
    free_[size_class] = block->next;
    pooled_bytes -= bytes_of(size_class);
    return block;
  }

  // The pool.
  KS_PREBUILT Block* take_large(unsigned size_class);
  KS_PREBUILT Block* make_block(unsigned size_class, const char* where);
  static void give_back(Block* block);
  void keep_idle(Block* block, std::size_t& pooled_bytes);
  void recycle(Block* block);
  void free_blocks(unsigned first_class, unsigned end_class, std::size_t& pooled_bytes);

  // The arena.
  Segment*& after(Segment* segment) { return segment == nullptr ? first_segment_ : segment->next; }
  void enter(Segment* segment);
  bool enter_next(std::size_t bytes);
  KS_PREBUILT void next_segment(std::size_t bytes, const char* where);

  // The system, and the other threads.
  struct Tender;
  KS_PREBUILT void* allocate(std::size_t bytes, const char* where, std::size_t alignment = kAlignment);
  void free_large();
  static void forget_other_threads();

  static inline Memory* first_thread_ = nullptr;
  static inline bool threads_lock_ = false;

  Mark mark_{nullptr, nullptr, nullptr};
  Segment* first_segment_ = nullptr;
  Block* free_[kClasses] = {};
  std::size_t small_bytes_ = 0;
  std::size_t large_bytes_ = 0;
  Block* dying_ = nullptr;
  Memory* next_thread_ = nullptr;
  bool lock_ = false;
  bool is_freeing_ = false;
  bool is_tended_ = false;
};

class ArenaScope {
 public:
  ArenaScope() : memory(Memory::local()), start_(memory.mark()) {}
  ArenaScope(const ArenaScope&) = delete;
  ArenaScope& operator=(const ArenaScope&) = delete;
  ~ArenaScope() { memory.release_to(start_); }

  Memory& memory;

 private:
  Memory::Mark start_;
};

inline Block* retain(Block* block) {
  if (block != nullptr) __atomic_add_fetch(&block->references, 1, __ATOMIC_RELAXED);
  return block;
}

inline bool is_unique(const Block* block) { return __atomic_load_n(&block->references, __ATOMIC_ACQUIRE) == 1; }

inline void release(Block* block) {
  if (block != nullptr && (is_unique(block) || __atomic_sub_fetch(&block->references, 1, __ATOMIC_ACQ_REL) == 0)) {
    Memory::local().free_block(block);
  }
}

// std::move, without the cost of its header.
template <class T>
T&& take(T& value) {
  return static_cast<T&&>(value);
}

}  // namespace ks::detail
