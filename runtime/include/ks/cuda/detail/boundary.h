// How tensors enter and leave an exported function, and the body of an `edef`.
#pragma once

#include "ks/cuda/detail/result.h"
#include "ks/cuda/ragged.h"
#include "ks/out.h"

namespace ks::cuda::detail {

// Passes between the public types and those of generated code.
struct Access {
  template <class T, int Rank>
  static Tensor<T, Rank> tensor(const Array<T, Rank>& array) {
    Tensor<T, Rank> tensor;
    tensor.adopt(array);
    return tensor;
  }
  template <class T, int Rank>
  static Array<T, Rank> array(Tensor<T, Rank> tensor) {
    return tensor.array_;
  }

  template <class Public, class Boxed>
  static Public ragged(const Nested<Boxed>& rows) {
    Public ragged;
    ragged.rows_ = rows;
    ragged.stream_ = queue().stream;
    return ragged;
  }
  template <class T, int... Ranks>
  static auto rows(const Ragged<T, Ranks...>& ragged) {
    return ragged.rows_;
  }
  template <class T, int... Ranks>
  static auto rows(const RaggedView<T, Ranks...>& view) {
    using Rows = decltype(view.rows_.rows_);
    if (view.is_whole_) return Rows(contiguous(view.whole_));
    return view.rows_.rows_.template apply<Rows>([](const auto& array) { return borrowed(array); });
  }
};

using ks::detail::check_apart;

template <class T, int Rank>
ks::detail::Footprint footprint(const View<T, Rank>& view, const char* name = nullptr) {
  return ks::detail::Footprint(view, name);
}

template <class Rows>
ks::detail::Footprint footprint(const Nested<Rows>& rows, const char* name) {
  return rows.is_dense() ? footprint(view_of(rows.dense()), name) : ks::detail::Footprint();
}

// A Result in the caller's memory. A strided one is made apart, and copied there by `deliver`.
template <class Boxed>
class Output {
  using Whole = Dense<Boxed>;
  using Scalar = typename Whole::Element;

 public:
  explicit Output(Out<Scalar, Whole::kRank> out) : view(out.view), result(staged_) {
    if (is_in_place()) staged_.buffer()->borrow(view.data(), false);
  }

  void deliver() const {
    if constexpr (Portable<Scalar>) {
      const auto elements = staged_.for_reading();
      if (!is_in_place()) launch_copy(strided(view), elements);
    } else {
      for (std::size_t k = 0; k < view.size(); ++k) layout_of(view)[k] = staged_.read()[k];
    }
  }

  const View<Scalar, Whole::kRank> view;

 private:
  bool is_in_place() const { return Portable<Scalar> && view.is_contiguous(); }

  Whole staged_ = allocate_for(view);

 public:
  Result<Boxed> result;
};

}  // namespace ks::cuda::detail
