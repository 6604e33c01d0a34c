// Copies a result into the caller's tensors, where those are rows that lie apart.
#pragma once

#include "ks/detail/c_boundary.h"

namespace ks::detail::c {

template <class Boxed>
void copy_rows_into(const Boxed& rows, const DLTensor* target, const char* name) {
  if constexpr (Flat<Boxed>::kLevels > 1) {
    if (holds_rows(target)) {
      const auto places = view<HostSpace, const DLTensor* const, Boxed::kRank>(target, name);
      for (int axis = 0; axis < Boxed::kRank; ++axis) {
        if (places.size(axis) != rows.size[axis]) refuse("`%s` has another number of rows than the result", name);
      }
      for (Int k = 0; k < rows.count(); ++k) copy_rows_into(rows.at(k), places[static_cast<std::size_t>(k)], name);
      return;
    }
  }
  Output<Boxed> output(
      out(view<typename Boxed::Space, typename Flat<Boxed>::Scalar, Flat<Boxed>::kAxes>(target, name)));
  output.result.finish(rows, kInCpp);
  output.deliver();
}

template <class T, int Rank, class Space>
void copy_into(Tensor<T, Rank, Space>& tensor, const DLTensor* target, const char* name) {
  copy_rows_into(Boxes<Space, T, Rank>(Access::array(take(tensor))), target, name);
}

template <class Space, class T, int... Ranks>
void copy_into(BasicRagged<Space, T, Ranks...>& ragged, const DLTensor* target, const char* name) {
  copy_rows_into(Access::rows(ragged).as_boxes(kInCpp), target, name);
}

}  // namespace ks::detail::c
