#include "gpu/bound.h"

#include <algorithm>
#include <cmath>

#include "ir/product.h"
#include "ir/walk.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using MaybeBound = std::optional<Bound>;

// Follows definitions backwards. A sum stands in for the larger of two bounds.
class Search {
 public:
  explicit Search(int host_depth) : host_depth_(host_depth) {}

  MaybeBound of_trips(const Inst& loop) { return loop.loop->is_conditional ? std::nullopt : of_integer(loop.count()); }

  MaybeBound of_integer(Value value) {
    if (value.is_constant()) return Bound::of(std::abs(static_cast<double>(value.as_integer())));
    if (value.depth() <= host_depth_) return atom({value});
    if (--steps_left_ < 0) return std::nullopt;
    if (const Inst* loop = loop_of_index(value)) return of_trips(*loop);
    const Inst* def = value.def();
    if (def == nullptr) return std::nullopt;
    if (def->op == Op::kSize) return of_size(def->operands[0], def->number);
    if (def->is(Prim::kDiv) || def->is(Prim::kNeg) || def->is(Prim::kAbs)) return of_integer(def->operands[0]);
    if (def->is(Prim::kMod)) return of_integer(def->operands[1]);
    if (def->is(Prim::kMul)) {
      const MaybeBound first = of_integer(def->operands[0]);
      const MaybeBound second = of_integer(def->operands[1]);
      return first && second ? MaybeBound(*first * *second) : std::nullopt;
    }
    const bool adds = def->is(Prim::kAdd) || def->is(Prim::kSub) || def->is(Prim::kMin) || def->is(Prim::kMax);
    return sum(adds ? def->operands : alternatives(value), [&](Value part) { return of_integer(part); });
  }

  MaybeBound of_size(Value tensor, int axis) {
    if (tensor.is_constant()) return Bound();
    const Inst* def = tensor.def();
    if (def != nullptr && def->op == Op::kIndex && def->operands[0].type().rank() > 1)
      return of_size(def->operands[0], axis + 1);
    if (tensor.depth() <= host_depth_) return atom({tensor, axis});
    if (--steps_left_ < 0) return std::nullopt;
    if (def != nullptr && (def->op == Op::kZeros || def->op == Op::kAllocate))
      return of_integer(def->operands[static_cast<std::size_t>(axis)]);
    if (def != nullptr && def->op == Op::kFreeze) return of_size(def->operands[0], axis);
    const auto of_source = [&](Value source) { return of_size(source, axis); };
    const Inst* loop = def == nullptr ? tensor.binder() : def;
    if (loop->op != Op::kLoop) return sum(alternatives(tensor), of_source);

    const ValueSpan state = def == nullptr ? loop->carried() : ValueSpan(loop->results);
    const auto k = static_cast<std::size_t>(std::ranges::find(state, tensor) - state.begin());
    if ((loop->loop->steady_axes[k] >> axis & 1) != 0) return of_source(loop->initial()[k]);
    return sum({loop->initial()[k], loop->next()[k]}, of_source);
  }

 private:
  static Bound atom(Bound::Atom known) { return {{{1, {known}}}}; }

  // The values that a branch or a select picks from. None, for anything else.
  static Values alternatives(Value value) {
    const Inst& def = *value.def();
    if (def.is(Prim::kSelect)) return {def.operands[1], def.operands[2]};
    if (def.is(Prim::kCopy)) return def.operands;
    Values yields;
    if (def.op != Op::kIf && def.op != Op::kCheckpoint) return yields;
    for (const Region& region : def.regions) yields.push_back(region.yields[def.position_of(value)]);
    return yields;
  }

  template <class Find>
  static MaybeBound sum(const Values& parts, const Find& find) {
    if (parts.empty()) return std::nullopt;
    Bound total;
    for (const Value part : parts) {
      const MaybeBound bound = find(part);
      if (!bound) return std::nullopt;
      total = total + *bound;
    }
    return total;
  }

  int host_depth_;
  int steps_left_ = 64;  // This also ends the search where a size depends on its own earlier value.
};

}  // namespace

std::optional<double> Bound::as_constant() const {
  if (terms.empty()) return 0;
  return terms.size() == 1 && terms.front().atoms.empty() ? std::optional(terms.front().factor) : std::nullopt;
}

Bound Bound::operator+(const Bound& other) const {
  Bound total = *this;
  for (const Term& term : other.terms) {
    const auto like = std::ranges::find_if(
        total.terms, [&](const Term& candidate) { return std::ranges::is_permutation(candidate.atoms, term.atoms); });
    like == total.terms.end() ? total.terms.push_back(term) : void(like->factor += term.factor);
  }
  return total;
}

Bound Bound::operator*(const Bound& other) const {
  Bound product;
  for (const Term& left : terms) {
    for (Term term : other.terms) {
      term.factor *= left.factor;
      term.atoms.insert(term.atoms.begin(), left.atoms.begin(), left.atoms.end());
      product = product + Bound{{term}};
    }
  }
  return product;
}

std::optional<Bound> bound_trips(const Inst& loop, int host_depth) { return Search(host_depth).of_trips(loop); }

std::optional<Bound> bound_elements(Value tensor, int host_depth) {
  Bound product = Bound::of(1);
  for (int axis = 0; axis < tensor.type().axes; ++axis) {
    const MaybeBound size = Search(host_depth).of_size(tensor, axis);
    if (!size) return std::nullopt;
    product = product * *size;
  }
  return product;
}

Bound estimate_work(const Region& region, int host_depth) {
  Bound total;
  for (const Inst* inst : region.insts) {
    if (inst->op == Op::kAddProduct) {
      const Product product = Product::of(*inst);
      Bound terms = Bound::of(1);
      for (const Value size : {product.rows, product.columns, product.inner})
        terms = terms * Search(host_depth).of_integer(size).value_or(Bound::of(kAssumedTrips));
      total = total + terms;
    }
    if (inst->regions.empty()) total = total + Bound::of(estimate_cost(*inst, kAssumedTrips));
    const Bound trips = inst->loop ? bound_trips(*inst, host_depth).value_or(Bound::of(kAssumedTrips)) : Bound::of(1);
    for (const Region& inner : inst->regions) total = total + trips * estimate_work(inner, host_depth);
  }
  return total;
}

}  // namespace ksc::gpu
