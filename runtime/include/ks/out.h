#pragma once

#include "ks/detail/overlap.h"
#include "ks/ragged.h"

namespace ks {

// Memory of the caller's that a function writes one tensor of its result into.
template <class T, int Rank, class Space = detail::HostSpace>
struct Out {
  View<T, Rank, Space> view;
};

template <class T, int Rank, class Space>
Out<T, Rank, Space> out(View<T, Rank, Space> view) {
  return {view};
}

template <class T, int Rank, class Space>
Out<T, Rank, Space> out(Tensor<T, Rank, Space>& tensor) {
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
  using Target = Out<typename Flat<Boxed>::Scalar, Flat<Boxed>::kAxes, typename Boxed::Space>;

 public:
  explicit Output(Target out) : view(out.view), staged_(stage(view)), result(staged_) {}

  void deliver() const { unstage(view, staged_); }

  const decltype(Target::view) view;

 private:
  Dense<Boxed> staged_;

 public:
  Result<Boxed> result;
};

}  // namespace detail
}  // namespace ks
