// Takes a GPU's memory from Python, whose objects stay its owners.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <map>
#include <vector>

#include "device_memory.h"
#include "ks/c.h"

namespace ksc::python {

namespace nb = nanobind;

// It is made and destroyed with the GIL held.
class Lender final : DeviceMemory {
 public:
  // `allocate(bytes)` gives an object that owns that much memory, at its `data_ptr()`.
  explicit Lender(nb::handle allocate) : allocate_(allocate) {}

  // A result as the object that owns it, its offset there in bytes, and those sizes.
  nb::object describe(const DLTensor& tensor, const std::vector<std::int64_t>& sizes) const;
  // Raises what `allocate` has, if anything.
  void rethrow();

 private:
  void* allocate(std::size_t bytes) noexcept override;
  void release(void* memory) noexcept override;

  nb::handle allocate_;
  std::map<std::uintptr_t, nb::object> owners_;
  std::exception_ptr failure_;
};

}  // namespace ksc::python
