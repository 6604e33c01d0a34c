// Where tensors live. A temporary goes in its thread's arena and is released with its scope. A value that outlives its
// scope goes in a counted block, from its thread's pool. Both keep their memory, so a call that has run before asks
// the system for none. When the system has no more, every thread gives back what it keeps idle.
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

  // The records of a deep recursion form a long chain, so contents that die in their turn wait in a list.
  KS_PREBUILT void free_block(Block* block) {
    if (block->destroy == nullptr) return recycle(block);
    block->next = dying_;
    dying_ = block;
    if (is_freeing_) return;
    is_freeing_ = true;
    while ((block = dying_) != nullptr) {
      dying_ = block->next;
      block->destroy(block);
      recycle(block);
    }
    is_freeing_ = false;
  }

  // Gives back to the system all that is not in use.
  KS_PREBUILT void trim() {
    free_large();
    free_blocks(0, kFirstLargeClass, small_bytes_);
  }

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

  KS_PREBUILT Block* make_block(unsigned size_class, const char* where) {
    if (size_class >= kFirstLoneClass) return static_cast<Block*>(allocate(bytes_of(size_class), where));
    const std::size_t stride = (bytes_of(size_class) + kAlignment - 1) & ~(kAlignment - 1);
    const std::size_t count = (kSlabBytes - sizeof(Slab)) / stride;
    char* const first = reinterpret_cast<char*>(new (allocate(kSlabBytes, where, kSlabBytes)) Slab{count} + 1);
    for (std::size_t k = count - 1; k > 0; --k)
      keep_idle(new (first + k * stride) Block{{0}, nullptr, 0, size_class}, small_bytes_);
    return reinterpret_cast<Block*>(first);
  }

  static void give_back(Block* block) {
    if (block->size_class >= kFirstLoneClass) return system_free(block);
    char* const start = reinterpret_cast<char*>(block) - reinterpret_cast<std::uintptr_t>(block) % kSlabBytes;
    if (__atomic_sub_fetch(&reinterpret_cast<Slab*>(start)->blocks, 1, __ATOMIC_ACQ_REL) == 0)
      system_free(start, kSlabBytes);
  }

  Block* take_idle(unsigned size_class, std::size_t& pooled_bytes) {
    Block* block = free_[size_class];
    if (block == nullptr) return nullptr;
    free_[size_class] = block->next;
    pooled_bytes -= bytes_of(size_class);
    return block;
  }
  KS_PREBUILT Block* take_large(unsigned size_class) {
    const SpinGuard guard(lock_);
    return take_idle(size_class, large_bytes_);
  }

  void keep_idle(Block* block, std::size_t& pooled_bytes) {
    const std::size_t bytes = bytes_of(block->size_class);
    if (!is_tended_ || pooled_bytes + bytes > kPoolLimit) return give_back(block);
    block->next = free_[block->size_class];
    free_[block->size_class] = block;
    pooled_bytes += bytes;
  }
  void recycle(Block* block) {
    count_bytes(-static_cast<long long>(bytes_of(block->size_class)));
    if (block->size_class < kFirstLargeClass) return keep_idle(block, small_bytes_);
    const SpinGuard guard(lock_);
    keep_idle(block, large_bytes_);
  }

  void free_blocks(unsigned first_class, unsigned end_class, std::size_t& pooled_bytes) {
    for (unsigned size_class = first_class; size_class < end_class; ++size_class) {
      while (Block* block = take_idle(size_class, pooled_bytes)) give_back(block);
    }
  }

  // Any thread may call it. The owner enters a segment only under the lock, so a stale mark errs on the safe side.
  void free_large() {
    const SpinGuard guard(lock_);
    Segment*& unused = after(__atomic_load_n(&mark_.segment, __ATOMIC_ACQUIRE));
    while (Segment* segment = unused) {
      unused = segment->next;
      system_free(segment);
    }
    free_blocks(kFirstLargeClass, kClasses, large_bytes_);
  }

  // The memory itself has no destructor, so that reaching it takes no test. This one runs when the thread ends.
  struct Tender {
    Tender() {
      [[maybe_unused]] static const int is_watching = pthread_atfork(nullptr, nullptr, forget_other_threads);
      const SpinGuard guard(threads_lock_);
      local().is_tended_ = true;
      local().next_thread_ = first_thread_;
      first_thread_ = &local();
    }
    Tender(const Tender&) = delete;
    ~Tender() {
      const SpinGuard guard(threads_lock_);
      Memory** link = &first_thread_;
      while (*link != &local()) link = &(*link)->next_thread_;
      *link = local().next_thread_;
      local().is_tended_ = false;
      local().trim();
    }
  };

  static void forget_other_threads() {
    threads_lock_ = local().lock_ = false;
    first_thread_ = local().is_tended_ ? &local() : nullptr;
    local().next_thread_ = nullptr;
  }

  KS_PREBUILT void* allocate(std::size_t bytes, const char* where, std::size_t alignment = kAlignment) {
    static thread_local const Tender tender;
    if (void* memory = system_allocate(bytes, alignment)) return memory;
    trim();
    const SpinGuard guard(threads_lock_);
    for (Memory* other = first_thread_; other != nullptr; other = other->next_thread_) other->free_large();
    if (void* memory = system_allocate(bytes, alignment)) return memory;
    fail_memory(where);
  }

  Segment*& after(Segment* segment) { return segment == nullptr ? first_segment_ : segment->next; }

  void enter(Segment* segment) {
    char* start = reinterpret_cast<char*>(segment + 1);
    mark_ = {segment, start, start + segment->bytes};
  }

  // A next segment that is too small is freed.
  bool enter_next(std::size_t bytes) {
    const SpinGuard guard(lock_);
    Segment* const next = after(mark_.segment);
    if (next == nullptr) return false;
    if (next->bytes >= bytes) return enter(next), true;
    after(mark_.segment) = next->next;
    system_free(next);
    return false;
  }

  KS_PREBUILT void next_segment(std::size_t bytes, const char* where) {
    if (enter_next(bytes)) return;
    std::size_t usual = mark_.segment == nullptr ? kFirstSegment : 2 * mark_.segment->bytes;
    if (usual > kLargestGrowth) usual = kLargestGrowth;
    if (bytes < usual) bytes = usual;
    void* memory = allocate(sizeof(Segment) + bytes, where);
    const SpinGuard guard(lock_);
    Segment*& next = after(mark_.segment);
    enter(next = new (memory) Segment{next, bytes});
  }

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
