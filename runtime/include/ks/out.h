#pragma once

#include "ks/detail/overlap.h"
#include "ks/ragged.h"

namespace ks {

// Memory of the caller's that a function writes one tensor of its result into.
template <class T, int Rank>
struct Out {
  View<T, Rank> view;
};

template <class T, int Rank>
Out<T, Rank> out(View<T, Rank> view) {
  return {view};
}

template <class T, int Rank>
Out<T, Rank> out(Tensor<T, Rank>& tensor) {
  return {tensor.view()};
}

template <class Range, class T = std::remove_pointer_t<decltype(std::declval<Range&>().data())>>
  requires detail::ContiguousOf<Range, T> && (!std::is_const_v<T>)
Out<T, 1> out(Range&& range) {
  return {View<T, 1>(range)};
}

namespace detail {

// A Result in the caller's memory. A strided one is made apart, and copied there by `deliver`.
template <class Boxed>
class Output {
  using Scalar = typename Flat<Boxed>::Scalar;
  static constexpr int kAxes = Flat<Boxed>::kAxes;

 public:
  explicit Output(Out<Scalar, kAxes> out)
      : view(out.view),
        staged_(view.is_contiguous() ? Dense<Boxed>(span_of(view))
                                     : allocate<Scalar, kAxes>(span_of(view).size, kInCpp)),
        result(staged_) {}

  void deliver() const {
    if (!view.is_contiguous())
      copy_strided(view.data(), view, staged_.data, View<const Scalar, kAxes>(view_of(staged_)));
  }

  const View<Scalar, kAxes> view;

 private:
  Dense<Boxed> staged_;

 public:
  Result<Boxed> result;
};

}  // namespace detail
}  // namespace ks
