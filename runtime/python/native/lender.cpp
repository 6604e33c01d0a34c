#include "lender.h"

#include <utility>

namespace ksc::python {

nb::object Lender::describe(const DLTensor& tensor, const std::vector<std::int64_t>& sizes) const {
  nb::list shape;
  for (const std::int64_t size : sizes) shape.append(size);
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.data);
  const auto next = owners_.upper_bound(address);
  if (next == owners_.begin()) return nb::make_tuple(nb::none(), 0, nb::tuple(shape));  // It is empty.
  return nb::make_tuple(std::prev(next)->second, address - std::prev(next)->first, nb::tuple(shape));
}

void Lender::rethrow() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void* Lender::allocate(std::size_t bytes) noexcept {
  const nb::gil_scoped_acquire acquired;
  try {
    nb::object owner = allocate_(bytes);
    const auto address = nb::cast<std::uintptr_t>(owner.attr("data_ptr")());
    owners_.emplace(address, std::move(owner));
    return reinterpret_cast<void*>(address);
  } catch (...) {
    failure_ = std::current_exception();
    return nullptr;
  }
}

void Lender::release(void* memory) noexcept {
  const nb::gil_scoped_acquire acquired;
  owners_.erase(reinterpret_cast<std::uintptr_t>(memory));
}

}  // namespace ksc::python
