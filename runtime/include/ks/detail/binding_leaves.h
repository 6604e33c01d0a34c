// How the tensors of a call from Python enter and leave a function's body. A program may have dozens of a few types, so
// none of this is inlined.
#pragma once

#include "ks/detail/c_boundary.h"

namespace ks::detail::c {

template <class Boxed>
inline constexpr bool kIsNested = Flat<Boxed>::kLevels > 1;

template <class Boxed>
using Read = std::conditional_t<kIsNested<Boxed>, Nested<Boxed>, Boxed>;

template <class Boxed>
KS_NOINLINE Read<Boxed> read(const DLTensor* tensor, const char* name) {
  if constexpr (kIsNested<Boxed>) {
    return nested<Boxed>(tensor, name);
  } else {
    return all_axes<Boxed>(tensor, name);
  }
}

template <class Boxed>
KS_NOINLINE Owned give(Result<Boxed>& result) {
  if constexpr (kIsNested<Boxed>) {
    return to_c(result.nested());
  } else {
    auto tensor = Access::tensor(result.dense());
    return to_c(tensor);
  }
}

template <class Boxed>
KS_NOINLINE Output<Boxed> output(const DLTensor* target, const char* name) {
  return Output<Boxed>(
      out(view<typename Boxed::Space, typename Flat<Boxed>::Scalar, Flat<Boxed>::kAxes>(target, name)));
}

template <class Boxed>
void copy_rows_into(const Boxed& rows, const DLTensor* target, const char* name) {
  if constexpr (kIsNested<Boxed>) {
    if (holds_rows(target)) {
      const auto places = view<HostSpace, const DLTensor* const, Boxed::kRank>(target, name);
      for (int axis = 0; axis < Boxed::kRank; ++axis) {
        if (places.size(axis) != rows.size[axis]) refuse("`%s` has another number of rows than the result", name);
      }
      for (Int k = 0; k < rows.count(); ++k) copy_rows_into(rows.at(k), places[static_cast<std::size_t>(k)], name);
      return;
    }
  }
  Output<Boxed> whole = output<Boxed>(target, name);
  whole.result.finish(rows, kInCpp);
  whole.deliver();
}

// For a target whose rows may lie apart.
template <class Boxed>
KS_NOINLINE void copy_into(Result<Boxed>& result, const DLTensor* target, const char* name) {
  if constexpr (kIsNested<Boxed>) {
    copy_rows_into(result.nested().as_boxes(kInCpp), target, name);
  } else {
    copy_rows_into(result.dense(), target, name);
  }
}

}  // namespace ks::detail::c
