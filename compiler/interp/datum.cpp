#include "interp/datum.h"

#include <ranges>

namespace ksc::interp {

Datum Datum::tuple(std::vector<Datum> parts) { return parts.empty() ? Datum() : make(Tuple{std::move(parts)}); }

Datum Datum::pair(Datum first, Datum second) { return tuple({std::move(first), std::move(second)}); }

Datum Datum::tensor(Sizes sizes, std::vector<Datum> elements) {
  return make(Tensor{std::move(sizes), std::move(elements)});
}

Datum Datum::vec(std::vector<Datum> elements) {
  Sizes sizes = {std::ssize(elements)};
  return tensor(std::move(sizes), std::move(elements));
}

Datum Datum::with_items(std::vector<Datum> items) const {
  return is(Kind::kTensor) ? tensor(sizes(), std::move(items)) : tuple(std::move(items));
}

// A copy now and then bounds the chain of differences that an old version keeps alive.
Datum Datum::with_element(std::size_t position, Datum element) const {
  const Tensor& old = as<Tensor>();
  const bool copies = old.handovers >= items().size();
  Tensor updated{old.sizes, copies ? old.elements : std::move(old.elements), {}, copies ? 0 : old.handovers + 1};
  std::swap(updated.elements[position], element);
  Datum newer = make(std::move(updated));
  if (!copies) old.difference = std::make_unique<Tensor::Difference>(newer, position, std::move(element));
  return newer;
}

void Tensor::restore() const {
  std::vector<const Difference*> chain;
  const Tensor* newest = this;
  for (; newest->difference; newest = &newest->difference->newer.as<Tensor>())
    chain.push_back(newest->difference.get());
  elements = newest->elements;
  for (const Difference* step : std::views::reverse(chain)) elements[step->position] = step->element;
  difference.reset();
}

// One link at a time, as a chain can be too long for the stack.
Tensor::Difference::~Difference() {
  while (newer.is(Datum::Kind::kTensor) && !newer.is_shared() && newer.as<Tensor>().difference)
    newer = std::move(newer.as<Tensor>().difference->newer);
}

double Datum::number_on_heap() const {
  if (is(Kind::kMissing)) throw as<Missing>().error;
  return as<Tracked>().primal.number();
}

void Datum::release(Shared* shared) {
  if (--shared->owners == 0) delete shared;
}

}  // namespace ksc::interp
