#include "interp/tensors.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "interp/algebra.h"
#include "interp/indexing.h"

namespace ksc::interp {
namespace {

template <class ElementAt>
Datum tabulate(const Sizes& sizes, const ElementAt& element_at) {
  std::vector<Datum> elements = room_for(sizes);
  for (std::size_t k = 0, count = element_count(sizes); k < count; ++k) elements.push_back(element_at(k));
  return Datum::tensor(sizes, std::move(elements));
}

template <class Beats>
std::size_t position_of_extreme(const Datum& vec, Beats beats) {
  if (vec.items().empty()) throw UserError("an empty Vec has no largest or least element");
  std::size_t best = 0;
  for (std::size_t k = 0; k < vec.items().size(); ++k) {
    if (std::isnan(vec[k].number())) return k;
    if (beats(vec[k].number(), vec[best].number())) best = k;
  }
  return best;
}

}  // namespace

Datum const_vec(const Datum& size, const Datum& element) {
  return tabulate(to_sizes(size), [&](std::size_t) { return element; });
}

Datum delta_vec(const Datum& size, const Datum& index, const Datum& element) {
  const Sizes sizes = to_sizes(size);
  const std::size_t chosen = is_in_range(sizes, index) ? position_of(sizes, index) : SIZE_MAX;
  const Datum zero = zero_like(element);
  return tabulate(sizes, [&](std::size_t k) { return k == chosen ? element : zero; });
}

Datum unzip(const Datum& tensor, std::size_t part_count) {
  std::vector<Datum> parts;
  for (std::size_t part = 0; part < part_count; ++part) {
    parts.push_back(rebuild(tensor, [&](std::size_t k) { return tensor[k][part]; }));
  }
  return Datum::tuple(std::move(parts));
}

Datum gather(const Datum& tensor, const Datum& indices) {
  Sizes sizes = tensor.sizes();
  for (const Datum& index : indices.items()) check_index(index.integer(), sizes[0]);
  sizes[0] = indices.sizes()[0];
  return tabulate(sizes, [&](std::size_t k) {
    const std::size_t row_length = tensor.items().size() / static_cast<std::size_t>(tensor.sizes()[0]);
    return tensor[static_cast<std::size_t>(indices[k / row_length].integer()) * row_length + k % row_length];
  });
}

Datum scatter_add(Context& context, const Datum& size, const Datum& indices, const Datum& values, types::Type element) {
  check_same_sizes(indices, values);
  Bins bins(context, const_vec(size, values.items().empty() ? dummy(element) : zero_like(values[0])));
  for (std::size_t k = 0; k < indices.items().size(); ++k) bins.add(indices[k], values[k]);
  return bins.totals();
}

Datum slice(const Datum& start, const Datum& count, const Datum& tensor) {
  const Sizes sizes = to_sizes(count);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::int64_t first = coordinates(start)[axis].integer(), available = tensor.sizes()[axis];
    if (first < 0 || first > available - sizes[axis]) {
      throw UserError(
          fmt::format("a slice of {} elements from {} does not lie within size {}", sizes[axis], first, available));
    }
  }
  if (element_count(sizes) == 0) return Datum::tensor(sizes, {});
  const std::size_t corner = position_of(tensor.sizes(), start);
  return tabulate(sizes,
                  [&](std::size_t k) { return tensor[corner + position_of(tensor.sizes(), index_at(sizes, k))]; });
}

Datum reshape(const Datum& size, const Datum& tensor) {
  const Sizes sizes = to_sizes(size);
  check_same_size(static_cast<std::int64_t>(element_count(sizes)), std::ssize(tensor.items()));
  return tabulate(sizes, [&](std::size_t k) { return tensor[k]; });
}

std::size_t position_of_max(const Datum& vec) { return position_of_extreme(vec, std::greater()); }
std::size_t position_of_min(const Datum& vec) { return position_of_extreme(vec, std::less()); }

Bins::Bins(Context& context, const Datum& zeros)
    : context_(context), totals_{zeros.sizes(), {zeros.items().begin(), zeros.items().end()}} {}

void Bins::add(const Datum& index, const Datum& term) {
  Datum& total = totals_.elements[position_of(totals_.sizes, index)];
  total = accumulate(context_, total, term);
}

Datum Bins::totals() const { return round_totals(context_, Datum::tensor(totals_.sizes, totals_.elements)); }

}  // namespace ksc::interp
