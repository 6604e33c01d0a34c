#include "analysis/interior.h"

#include <algorithm>

#include "analysis/ranges.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// With no more than these, no sum of small values wraps.
constexpr std::int64_t kLargestFactor = 16;
constexpr std::size_t kMostTerms = 8;

bool is_near(std::int64_t distance) {
  return distance >= -tuning.nests.widest_border && distance <= tuning.nests.widest_border;
}

}  // namespace

Interior::Interior(const Inst& loop) : loop_(&loop) {
  walk(loop.body(), [&](const Inst& inst) {
    if (inst.op == Op::kScalar && inst.operands.size() == 2 && inst.operands[0].type() == kInt) consider(inst);
  });
}

// It goes up or down by one with the loop, and its other terms have bounds that are known before it.
bool Interior::is_moving(const Linear& form) const {
  const auto is_outside = [&](Value value) { return value.depth() < loop_->index().depth(); };
  const auto is_bounded = [&](const auto& term) {
    const Inst* inner = loop_of_index(term.first);
    return term.second >= -kLargestFactor && term.second <= kLargestFactor &&
           (is_outside(term.first) || (inner != nullptr && is_outside(inner->count())));
  };
  const std::int64_t step = form.factor(loop_->index());
  return (step == 1 || step == -1) && form.terms.size() <= kMostTerms && std::ranges::all_of(form.terms, is_bounded) &&
         form.constant > -kSizeLimit && form.constant < kSizeLimit;
}

std::optional<bool> Interior::sign_in_middle(const Linear& form) const {
  if (!is_moving(form)) return std::nullopt;
  const std::int64_t step = form.factor(loop_->index());
  Linear turn = Linear::atom(loop_->index()) - form * step;  // The index at which the sign changes.
  const auto is_window = [&](const auto& term) {
    const Inst* other = loop_of_index(term.first);
    return other != nullptr && (other->loop->is_short || term.first.depth() > loop_->index().depth());
  };
  const bool has_window = std::erase_if(turn.terms, is_window) > 0;
  // The ends that matter are those of the loop as it was written.
  Value whole_count = loop_->count();
  while (const std::optional<Tile> tile = Tile::of(whole_count)) {
    turn = turn + Linear::atom(tile->first);
    whole_count = tile->whole_count;
  }
  const Linear count = Linear::of(whole_count);
  const Linear from_end = turn - count;
  const bool is_at_end =
      count.terms.empty()
          ? is_near(from_end.constant) && 2 * turn.constant > count.constant && (has_window || turn.terms.empty())
          : std::ranges::any_of(count.terms, [&](const auto& term) { return turn.factor(term.first) == term.second; });
  if (is_at_end) return step < 0;
  if (is_near(turn.constant) && (has_window || turn.terms.empty())) return step > 0;
  return std::nullopt;
}

// For an instruction that tells whether a + gap <= b.
void Interior::settle_order(const Inst& inst, std::int64_t gap, Value if_less, Value otherwise) {
  const Linear a = Linear::of(inst.operands[0]);
  const Linear b = Linear::of(inst.operands[1]);
  // Indices on both sides make a triangle, not a border.
  const auto has_index = [&](const Linear& side) {
    return std::ranges::any_of(side.terms,
                               [&](const auto& term) { return term.first.depth() >= loop_->index().depth(); });
  };
  // What cancels here is not seen to be small, and could make one side wrap.
  const auto is_on_both_sides = [&](const auto& term) { return b.factor(term.first) != 0; };
  if (std::ranges::any_of(a.terms, is_on_both_sides) || a.constant <= -kSizeLimit || a.constant >= kSizeLimit) return;
  const Linear room = b - a + -gap;
  const std::optional<bool> is_less = has_index(a) && has_index(b) ? std::nullopt : sign_in_middle(room);
  if (!is_less) return;
  const bool is_equality = inst.is(Prim::kEq) || inst.is(Prim::kNe);
  nonnegative_.push_back(*is_less ? room : room * -1 + (is_equality ? -2 : -1));
  outcomes_[inst.result()] = {*is_less ? if_less : otherwise};
}

void Interior::consider(const Inst& inst) {
  const Value a = inst.operands[0];
  const Value b = inst.operands[1];
  const Value yes = Value::boolean(true);
  const Value no = Value::boolean(false);
  if (inst.is(Prim::kLt) || inst.is(Prim::kLe)) settle_order(inst, inst.is(Prim::kLt) ? 1 : 0, yes, no);
  if (inst.is(Prim::kEq)) settle_order(inst, 1, no, no);
  if (inst.is(Prim::kNe)) settle_order(inst, 1, yes, yes);
  if (inst.is(Prim::kMin)) settle_order(inst, 0, a, b);
  if (inst.is(Prim::kMax)) settle_order(inst, 0, b, a);
  if ((!inst.is(Prim::kInRange) && !inst.is(Prim::kMod)) || b.depth() >= loop_->index().depth()) return;
  const Linear size = Linear::of(b);
  Linear index = Linear::of(a);
  // A ring goes back by going nearly once round.
  const bool wraps = inst.is(Prim::kMod) && index.factor(loop_->index()) > 0 &&
                     (b.is_constant() ? 2 * index.constant > size.constant : index.factor(b) == 1);
  if (wraps) index = index - size;
  const Linear room = size - index + -1;
  if (!is_moving(index) || !is_moving(room)) return;
  // `i mod 2` is below 2 only at the start.
  if (inst.is(Prim::kMod) && sign_in_middle(room) != std::optional(true)) return;
  nonnegative_.insert(nonnegative_.end(), {index, room});
  outcomes_[inst.result()] = inst.is(Prim::kMod) ? Outcome{a, wraps ? b : Value()} : Outcome{yes};
}

Interior::Range Interior::range(Builder& builder, const std::function<Value(Value)>& map, Value count,
                                Value alignment) const {
  const Value zero = Value::integer(0);
  const Value one = Value::integer(1);
  Range range{zero, count};
  Value is_exact = Value::boolean(true);  // No sum here wraps.
  for (const Linear& form : nonnegative_) {
    Value least = Value::integer(form.constant);  // Of the form without its own index.
    for (const auto& [atom, factor] : form.terms) {
      const bool is_inner = atom.depth() >= loop_->index().depth();
      if (atom == loop_->index() || (is_inner && factor > 0)) continue;
      const Value value = is_inner ? builder.sub(map(loop_of_index(atom)->count()), one) : map(atom);
      if (!builder.facts().is_small(value))
        is_exact = builder.both(
            is_exact, builder.in_range(builder.add(value, Value::integer(kSizeLimit)), Value::integer(2 * kSizeLimit)));
      least = builder.add(least, builder.mul(value, Value::integer(factor)));
    }
    if (form.factor(loop_->index()) > 0) {
      range.first = builder.max(range.first, builder.sub(zero, least));
    } else {
      range.end = builder.min(range.end, builder.add(least, one));
    }
  }
  if (nonnegative_.empty()) return range;
  if (range.first != zero) range.first = builder.mul(ceiling(builder, range.first, alignment), alignment);
  range.first = builder.select(is_exact, builder.min(range.first, count), count);
  range.end = builder.max(range.first, range.end);
  return range;
}

}  // namespace ksc::analysis
