// Gives the libraries that run on a GPU their memory, from the framework that calls them.
#pragma once

#include <cstddef>

#include "ks/allocator.h"

namespace ksc::python {

// For its lifetime, it serves the allocations of this thread.
class DeviceMemory {
 public:
  static const ks_allocator kAllocator;

  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  virtual ~DeviceMemory();

  // Null if there is none.
  virtual void* allocate(std::size_t bytes) noexcept = 0;
  virtual void release(void* memory) noexcept = 0;

 private:
  DeviceMemory* outer_;
};

}  // namespace ksc::python
