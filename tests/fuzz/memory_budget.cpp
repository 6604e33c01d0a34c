#include "memory_budget.h"

#include <cstdint>
#include <cstdlib>
#include <new>

namespace {

thread_local std::size_t bytes_left = SIZE_MAX;

}  // namespace

MemoryBudget::MemoryBudget(std::size_t bytes) { bytes_left = bytes; }
MemoryBudget::~MemoryBudget() { bytes_left = SIZE_MAX; }

// AddressSanitizer's own `new` would end the process instead of throwing.
void* operator new(std::size_t bytes) {
  if (bytes > bytes_left) throw std::bad_alloc();
  bytes_left -= bytes;
  return std::malloc(bytes);
}

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
