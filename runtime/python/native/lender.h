// Gives the libraries that run on a GPU their memory, from the framework that calls them.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <map>
#include <vector>

#include "ks/c.h"

namespace ksc::python {

namespace nb = nanobind;

// For its lifetime, it serves the allocations of this thread. It is made and destroyed with the GIL held.
class Lender {
 public:
  static const ks_allocator kAllocator;

  // `allocate(bytes)` gives an object that owns that much memory, at its `data_ptr()`.
  explicit Lender(nb::handle allocate);
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  ~Lender();

  // A result as the object that owns it, its offset there in bytes, and those sizes.
  nb::object describe(const DLTensor& tensor, const std::vector<std::int64_t>& sizes) const;
  // Raises what `allocate` has, if anything.
  void rethrow();

 private:
  static void* allocate(void* context, std::size_t bytes, void* stream) noexcept;
  static void release(void* context, void* memory, void* stream) noexcept;

  nb::handle allocate_;
  Lender* outer_;
  std::map<std::uintptr_t, nb::object> owners_;
  std::exception_ptr failure_;
};

}  // namespace ksc::python
