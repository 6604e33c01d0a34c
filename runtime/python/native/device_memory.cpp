#include "device_memory.h"

#include <utility>

namespace ksc::python {
namespace {

thread_local DeviceMemory* current = nullptr;

void* allocate_from_current(void* /*context*/, std::size_t bytes, void* /*stream*/) {
  return current != nullptr ? current->allocate(bytes) : nullptr;
}

void release_to_current(void* /*context*/, void* memory, void* /*stream*/) {
  if (current != nullptr) current->release(memory);
}

}  // namespace

const ks_allocator DeviceMemory::kAllocator = {allocate_from_current, release_to_current, nullptr};

DeviceMemory::DeviceMemory() : outer_(std::exchange(current, this)) {}
DeviceMemory::~DeviceMemory() { current = outer_; }

}  // namespace ksc::python
