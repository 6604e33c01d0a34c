// A model's weights lie end to end in one tensor, so that an optimiser can treat them as a vector. A tuple of slots,
// nested as the model's type is in its .ks file, says where each of its tensors is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <tuple>
#include <vector>

#include "ks/out.h"

namespace models {

using Int = std::int64_t;
using Vector = ks::Tensor<float, 1>;
template <int Rank>
using Sizes = typename ks::View<float, Rank>::Extents;

template <int Rank>
struct Slot {
  Int offset;
  Sizes<Rank> sizes;
};

// The slots of a Vec of tensors that differ in size. Tensors of one size share a slot with one more axis.
template <int Rank>
using RaggedSlots = std::vector<Slot<Rank>>;

// From -1 to 1. Unlike the standard distributions, it gives the same numbers with every library.
inline float random_signed(std::mt19937& random) { return static_cast<float>(random() >> 8) * 0x1p-23f - 1; }

// Hands out slots, and then fills them.
class Layout {
 public:
  template <int Rank>
  Slot<Rank> add(const Sizes<Rank>& sizes, float spread, float centre = 0) {
    constexpr Int kCacheLine = 16;
    const Slot<Rank> slot{size_, sizes};
    const auto count = static_cast<Int>(ks::View<float, Rank>(nullptr, sizes).size());
    ranges_.push_back({size_, count, spread, centre});
    size_ += (count + kCacheLine - 1) / kCacheLine * kCacheLine;
    return slot;
  }

  Vector random_weights(std::mt19937& random) const {
    Vector weights({size_});
    for (const Range& range : ranges_) {
      std::generate_n(weights.data() + range.offset, range.count,
                      [&] { return range.centre + range.spread * random_signed(random); });
    }
    return weights;
  }

 private:
  struct Range {
    Int offset;
    Int count;
    float spread;
    float centre;
  };

  std::vector<Range> ranges_;
  Int size_ = 0;
};

template <class Slots>
struct Network {
  Slots slots;
  Vector weights;
};
// Clang 16 does not deduce the arguments of an aggregate.
template <class Slots>
Network(Slots, Vector) -> Network<Slots>;

// The argument that a generated function takes for the model. Only ragged parts are copied.
template <int Rank>
ks::View<const float, Rank> argument(const Slot<Rank>& slot, const Vector& weights) {
  return {weights.data() + slot.offset, slot.sizes};
}

template <int Rank>
ks::Ragged<float, 1, Rank> argument(const RaggedSlots<Rank>& slots, const Vector& weights) {
  std::vector<ks::View<const float, Rank>> rows;
  for (const Slot<Rank>& slot : slots) rows.push_back(argument(slot, weights));
  return rows;
}

template <class... Parts>
auto argument(const std::tuple<Parts...>& slots, const Vector& weights) {
  return std::apply([&](const Parts&... parts) { return std::make_tuple(argument(parts, weights)...); }, slots);
}

// The flat list of outputs that makes a generated function write its gradient straight into `gradient`.
template <int Rank>
auto outputs(const Slot<Rank>& slot, Vector& gradient) {
  return std::make_tuple(ks::out(ks::View<float, Rank>(gradient.data() + slot.offset, slot.sizes)));
}

template <class... Parts>
auto outputs(const std::tuple<Parts...>& slots, Vector& gradient) {
  return std::apply([&](const Parts&... parts) { return std::tuple_cat(outputs(parts, gradient)...); }, slots);
}

// Calls `visit(slot, tensor)` for each tensor of something shaped as the model is: its argument, or a gradient.
template <int Rank>
void for_each_tensor(const Slot<Rank>& slot, const auto& tensor, const auto& visit) {
  visit(slot, ks::View<const float, Rank>(tensor));
}

template <int Rank>
void for_each_tensor(const RaggedSlots<Rank>& slots, const auto& rows, const auto& visit) {
  for (std::size_t k = 0; k < slots.size(); ++k) visit(slots[k], rows[k]);
}

template <class... Parts>
void for_each_tensor(const std::tuple<Parts...>& slots, const auto& tensors, const auto& visit) {
  [&]<std::size_t... k>(std::index_sequence<k...>) {
    (for_each_tensor(std::get<k>(slots), std::get<k>(tensors), visit), ...);
  }(std::index_sequence_for<Parts...>());
}

}  // namespace models
