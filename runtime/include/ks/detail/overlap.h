// Refuses a call that would write an output over an argument, or over another output.
#pragma once

#include <cstdlib>

#include "ks/ragged.h"

namespace ks::detail {

// The memory that one tensor of a call lies in. It borrows the sizes and strides of a view that has gaps.
class Footprint {
 public:
  // The view may be of a GPU's memory, since only its addresses count. Only an argument has a name.
  template <class T, int Rank, class Space>
  explicit Footprint(const View<T, Rank, Space>& view, const char* name = nullptr)
      : name_(name), first_(reinterpret_cast<std::uintptr_t>(view.data())), count_(view.size()), width_(sizeof(T)) {
    if (count_ == 0) return;
    begin_ = first_;
    end_ = first_ + width_;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      const Int reach = (view.sizes()[axis] - 1) * view.strides()[axis] * static_cast<Int>(width_);
      (reach < 0 ? begin_ : end_) += static_cast<std::uintptr_t>(reach);
    }
    if (view.is_contiguous()) return;
    strided_axes_ = Rank;
    sizes_ = view.sizes().data();
    strides_ = view.strides().data();
  }
  Footprint() = default;

  std::uintptr_t begin() const { return begin_; }
  std::uintptr_t end() const { return end_; }

  // Strided views may interleave without touching, as two columns of one matrix do.
  void check_apart(const Footprint& other, const char* where) const {
    if ((name_ != nullptr && other.name_ != nullptr) || begin_ >= other.end_ || other.begin_ >= end_) return;
    if ((strided_axes_ > 0 || other.strided_axes_ > 0) && !shares_element(other)) return;
    const char* name = name_ != nullptr ? name_ : other.name_;
    if (name == nullptr) fail(where, "an output overlaps another output");
    fail(where, "an output overlaps the argument `%s`", name);
  }

 private:
  std::uintptr_t address(std::size_t position) const {
    auto rest = static_cast<Int>(position);
    Int offset = strided_axes_ == 0 ? rest : 0;
    for (int axis = strided_axes_; axis-- > 0; rest /= sizes_[axis]) offset += rest % sizes_[axis] * strides_[axis];
    return first_ + static_cast<std::uintptr_t>(offset) * width_;
  }

  [[gnu::cold, gnu::noinline]] bool shares_element(const Footprint& other) const {
    const std::size_t grain = width_ > other.width_ ? width_ : other.width_;
    const std::size_t places = (end_ - begin_ + grain - 1) / grain;
    const Array<bool, 1> is_mine = allocate<bool, 1>({static_cast<Int>(places)}, kInCpp);
    clear(is_mine);
    for (std::size_t k = 0; k < count_; ++k) is_mine.data[(address(k) - begin_) / grain] = true;
    for (std::size_t k = 0; k < other.count_; ++k) {
      const std::size_t place = (other.address(k) - begin_) / grain;
      if (place < places && is_mine.data[place]) return true;
    }
    return false;
  }

  const char* name_ = nullptr;
  std::uintptr_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t width_ = 0;
  std::uintptr_t begin_ = 0;  // From the lowest element to past the highest.
  std::uintptr_t end_ = 0;
  int strided_axes_ = 0;
  const Int* sizes_ = nullptr;
  const Int* strides_ = nullptr;
};

template <class T, int Rank, class Space>
Footprint footprint(const View<T, Rank, Space>& view, const char* name = nullptr) {
  return Footprint(view, name);
}

// Rows of unlike sizes are the runtime's own, so no output lies in them.
template <class Rows>
Footprint footprint(const Nested<Rows>& rows, const char* name) {
  return rows.is_dense() ? footprint(view_of(rows.dense()), name) : Footprint();
}

// Many tensors are sorted by address, so that each meets only its neighbours.
template <std::size_t Count>
void check_apart(const char* where, Footprint (&&all)[Count]) {
  constexpr bool kSorts = Count > 16;
  if constexpr (kSorts) {
    std::qsort(all, Count, sizeof(Footprint), [](const void* a, const void* b) {
      const auto begin = [](const void* one) { return static_cast<const Footprint*>(one)->begin(); };
      return begin(a) < begin(b) ? -1 : begin(a) > begin(b) ? 1 : 0;
    });
  }
  for (std::size_t k = 0; k < Count; ++k) {
    for (std::size_t j = k + 1; j < Count && (!kSorts || all[j].begin() < all[k].end()); ++j)
      all[k].check_apart(all[j], where);
  }
}

}  // namespace ks::detail
