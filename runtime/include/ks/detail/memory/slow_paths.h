// What happens when the arena or the pool has run out, and when a block dies.
#pragma once

#include "ks/detail/memory/fast_paths.h"

namespace ks::detail {

// The records of a deep recursion form a long chain, so contents that die in their turn wait in a list.
void Memory::free_block(Block* block) {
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

void Memory::trim() {
  free_large();
  free_blocks(0, kFirstLargeClass, small_bytes_);
}

Block* Memory::make_block(unsigned size_class, const char* where) {
  if (size_class >= kFirstLoneClass) return static_cast<Block*>(allocate(bytes_of(size_class), where));
  const std::size_t stride = (bytes_of(size_class) + kAlignment - 1) & ~(kAlignment - 1);
  const std::size_t count = (kSlabBytes - sizeof(Slab)) / stride;
  char* const first = reinterpret_cast<char*>(new (allocate(kSlabBytes, where, kSlabBytes)) Slab{count} + 1);
  for (std::size_t k = count - 1; k > 0; --k)
    keep_idle(new (first + k * stride) Block{{0}, nullptr, 0, size_class}, small_bytes_);
  return reinterpret_cast<Block*>(first);
}

inline void Memory::give_back(Block* block) {
  if (block->size_class >= kFirstLoneClass) return system_free(block);
  char* const start = reinterpret_cast<char*>(block) - reinterpret_cast<std::uintptr_t>(block) % kSlabBytes;
  if (__atomic_sub_fetch(&reinterpret_cast<Slab*>(start)->blocks, 1, __ATOMIC_ACQ_REL) == 0)
    system_free(start, kSlabBytes);
}

Block* Memory::take_large(unsigned size_class) {
  const SpinGuard guard(lock_);
  return take_idle(size_class, large_bytes_);
}

inline void Memory::keep_idle(Block* block, std::size_t& pooled_bytes) {
  const std::size_t bytes = bytes_of(block->size_class);
  if (!is_tended_ || pooled_bytes + bytes > kPoolLimit) return give_back(block);
  block->next = free_[block->size_class];
  free_[block->size_class] = block;
  pooled_bytes += bytes;
}
inline void Memory::recycle(Block* block) {
  count_bytes(-static_cast<long long>(bytes_of(block->size_class)));
  if (block->size_class < kFirstLargeClass) return keep_idle(block, small_bytes_);
  const SpinGuard guard(lock_);
  keep_idle(block, large_bytes_);
}

inline void Memory::free_blocks(unsigned first_class, unsigned end_class, std::size_t& pooled_bytes) {
  for (unsigned size_class = first_class; size_class < end_class; ++size_class) {
    while (Block* block = take_idle(size_class, pooled_bytes)) give_back(block);
  }
}

// Any thread may call it. The owner enters a segment only under the lock, so a stale mark errs on the safe side.
inline void Memory::free_large() {
  const SpinGuard guard(lock_);
  Segment*& unused = after(__atomic_load_n(&mark_.segment, __ATOMIC_ACQUIRE));
  while (Segment* segment = unused) {
    unused = segment->next;
    system_free(segment);
  }
  free_blocks(kFirstLargeClass, kClasses, large_bytes_);
}

// The memory itself has no destructor, so that reaching it takes no test. This one runs when the thread ends.
struct Memory::Tender {
  // Being inline, it has one `tender` for all the libraries that share the memory.
  static void start() { static thread_local const Tender tender; }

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

inline void Memory::forget_other_threads() {
  threads_lock_ = local().lock_ = false;
  first_thread_ = local().is_tended_ ? &local() : nullptr;
  local().next_thread_ = nullptr;
}

void* Memory::allocate(std::size_t bytes, const char* where, std::size_t alignment) {
  Tender::start();
  if (void* memory = system_allocate(bytes, alignment)) return memory;
  trim();
  const SpinGuard guard(threads_lock_);
  for (Memory* other = first_thread_; other != nullptr; other = other->next_thread_) other->free_large();
  if (void* memory = system_allocate(bytes, alignment)) return memory;
  fail_memory(where);
}

inline void Memory::enter(Segment* segment) {
  char* start = reinterpret_cast<char*>(segment + 1);
  mark_ = {segment, start, start + segment->bytes};
}

// A next segment that is too small is freed.
inline bool Memory::enter_next(std::size_t bytes) {
  const SpinGuard guard(lock_);
  Segment* const next = after(mark_.segment);
  if (next == nullptr) return false;
  if (next->bytes >= bytes) return enter(next), true;
  after(mark_.segment) = next->next;
  system_free(next);
  return false;
}

void Memory::next_segment(std::size_t bytes, const char* where) {
  if (enter_next(bytes)) return;
  std::size_t usual = mark_.segment == nullptr ? kFirstSegment : 2 * mark_.segment->bytes;
  if (usual > kLargestGrowth) usual = kLargestGrowth;
  if (bytes < usual) bytes = usual;
  void* memory = allocate(sizeof(Segment) + bytes, where);
  const SpinGuard guard(lock_);
  Segment*& next = after(mark_.segment);
  enter(next = new (memory) Segment{next, bytes});
}

}  // namespace ks::detail
