// Refuses a call that would write an output over an argument, or over another output.
#pragma once

#include <cstdlib>

#include "ks/detail/target.h"
#include "ks/ragged.h"

namespace ks::detail {

// The memory that one tensor of a call lies in. It borrows the sizes and strides of a view that has gaps.
class Footprint {
 public:
  // The view may be of a GPU's memory, since only its addresses count. Only an argument has a name.
  template <class T, int Rank, class Space>
  KS_INLINE explicit Footprint(const View<T, Rank, Space>& view, const char* name = nullptr)
      : name_(name), width_(sizeof(T)) {
    if (view.size() == 0) return;
    begin_ = reinterpret_cast<std::uintptr_t>(view.data());
    end_ = begin_ + view.size() * width_;
    if (!view.is_contiguous()) spread(Rank, view.sizes().data(), view.strides().data());
  }
  Footprint() = default;

  std::uintptr_t begin() const { return begin_; }
  std::uintptr_t end() const { return end_; }

  KS_INLINE bool may_clash(const Footprint& other) const {
    return (name_ == nullptr || other.name_ == nullptr) && begin_ < other.end_ && other.begin_ < end_;
  }

  // Strided views may interleave without touching, as two columns of one matrix do.
  void check_apart(const Footprint& other, const char* where) const {
    if (!may_clash(other)) return;
    if ((strided_axes_ > 0 || other.strided_axes_ > 0) && !shares_element(other)) return;
    const char* name = name_ != nullptr ? name_ : other.name_;
    if (name == nullptr) fail(where, "an output overlaps another output");
    fail(where, "an output overlaps the argument `%s`", name);
  }

 private:
  KS_INLINE void spread(int axes, const Int* sizes, const Int* strides) {
    strided_axes_ = axes;
    sizes_ = sizes;
    strides_ = strides;
    end_ = begin_ + width_;
    for (int axis = 0; axis < axes; ++axis) {
      const Int reach = (sizes[axis] - 1) * strides[axis] * static_cast<Int>(width_);
      (reach < 0 ? begin_ : end_) += static_cast<std::uintptr_t>(reach);
    }
  }

  std::size_t count() const {
    std::size_t product = strided_axes_ == 0 ? (end_ - begin_) / width_ : 1;
    for (int axis = 0; axis < strided_axes_; ++axis) product *= static_cast<std::size_t>(sizes_[axis]);
    return product;
  }

  // Each axis is taken in the direction of rising addresses.
  std::uintptr_t address(std::size_t position) const {
    auto rest = static_cast<Int>(position);
    Int offset = strided_axes_ == 0 ? rest : 0;
    for (int axis = strided_axes_; axis-- > 0; rest /= sizes_[axis])
      offset += rest % sizes_[axis] * std::abs(strides_[axis]);
    return begin_ + static_cast<std::uintptr_t>(offset) * width_;
  }

  [[gnu::cold, gnu::noinline]] bool shares_element(const Footprint& other) const {
    const std::size_t grain = width_ > other.width_ ? width_ : other.width_;
    const std::size_t places = (end_ - begin_ + grain - 1) / grain;
    const Array<bool, 1> is_mine = allocate<bool, 1>({static_cast<Int>(places)}, kInCpp);
    clear(is_mine);
    for (std::size_t k = 0, mine = count(); k < mine; ++k) is_mine.data[(address(k) - begin_) / grain] = true;
    for (std::size_t k = 0, theirs = other.count(); k < theirs; ++k) {
      const std::size_t place = (other.address(k) - begin_) / grain;
      if (place < places && is_mine.data[place]) return true;
    }
    return false;
  }

  const char* name_ = nullptr;
  std::uintptr_t begin_ = 0;  // From the lowest element to past the highest.
  std::uintptr_t end_ = 0;
  unsigned width_ = 0;
  int strided_axes_ = 0;
  const Int* sizes_ = nullptr;
  const Int* strides_ = nullptr;
};

template <class T, int Rank, class Space>
KS_INLINE Footprint footprint(const View<T, Rank, Space>& view, const char* name = nullptr) {
  return Footprint(view, name);
}

// Rows of unlike sizes are the runtime's own, so no output lies in them.
template <class Rows>
Footprint footprint(const Nested<Rows>& rows, const char* name) {
  return rows.is_dense() ? footprint(view_of(rows.dense()), name) : Footprint();
}

// They are sorted by address, so that each meets only its neighbours.
[[gnu::noinline]] inline void check_each_apart(const char* where, Footprint* all, std::size_t count) {
  std::qsort(all, count, sizeof(Footprint), [](const void* a, const void* b) {
    const auto begin = [](const void* one) { return static_cast<const Footprint*>(one)->begin(); };
    return begin(a) < begin(b) ? -1 : begin(a) > begin(b) ? 1 : 0;
  });
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t j = k + 1; j < count && all[j].begin() < all[k].end(); ++j) all[k].check_apart(all[j], where);
  }
}

// Clang needs no telling, and nvcc does not know the pragma.
#if defined(__clang__) || defined(__CUDACC__)
#define KS_UNROLL_PAIRS
#else
#define KS_UNROLL_PAIRS _Pragma("GCC unroll 16")
#endif

// A small function may be called millions of times, so a few tensors get a quick test of their ranges first.
template <std::size_t Count>
KS_INLINE void check_apart(const char* where, Footprint (&&all)[Count]) {
  bool may_meet = Count > 16;
  if constexpr (Count <= 16) {
    KS_UNROLL_PAIRS
    for (std::size_t k = 1; k < Count; ++k) {
      KS_UNROLL_PAIRS
      for (std::size_t j = 0; j < k; ++j) may_meet = may_meet || all[j].may_clash(all[k]);
    }
  }
  if (may_meet) check_each_apart(where, all, Count);
}

#undef KS_UNROLL_PAIRS

}  // namespace ks::detail
