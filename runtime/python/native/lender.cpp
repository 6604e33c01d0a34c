#include "lender.h"

#include <utility>

namespace ksc::python {
namespace {

thread_local Lender* current = nullptr;

}  // namespace

const ks_allocator Lender::kAllocator = {allocate, release, nullptr};

Lender::Lender(nb::handle allocate) : allocate_(allocate), outer_(std::exchange(current, this)) {}
Lender::~Lender() { current = outer_; }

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

void* Lender::allocate(void* /*context*/, std::size_t bytes, void* /*stream*/) noexcept {
  if (current == nullptr) return nullptr;
  const nb::gil_scoped_acquire acquired;
  try {
    nb::object owner = current->allocate_(bytes);
    const auto address = nb::cast<std::uintptr_t>(owner.attr("data_ptr")());
    current->owners_.emplace(address, std::move(owner));
    return reinterpret_cast<void*>(address);
  } catch (...) {
    current->failure_ = std::current_exception();
    return nullptr;
  }
}

void Lender::release(void* /*context*/, void* memory, void* /*stream*/) noexcept {
  const nb::gil_scoped_acquire acquired;
  if (current != nullptr) current->owners_.erase(reinterpret_cast<std::uintptr_t>(memory));
}

}  // namespace ksc::python
