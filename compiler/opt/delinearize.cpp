// A reshape, and much hand-written indexing, divides one index by the length of a row. Split at that length, the loop
// divides nothing, and is a nest like any other:
//
//   loop n { k: f(k div m, k mod m) }     =>     loop n div m { q: loop m { r: f(q, r) } }
//                                                loop n mod m { r: f(n div m, r) }
//
// The second loop is left out where n is seen to be a multiple of m.

#include "analysis/access.h"
#include "analysis/cost.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/peel.h"

namespace ksc::opt {
namespace {

using namespace ir;
using namespace analysis;
using transform::Range;

bool divides_index(const Inst& inst, const Inst& loop) {
  return (inst.is(Prim::kDiv) || inst.is(Prim::kMod)) && inst.operands[0] == loop.index() &&
         !is_inside(inst.operands[1], loop);
}

// How many rows of that length the count makes, if it is seen to be a whole number of them.
std::optional<Affine> whole_rows(Value count, Value length) {
  const std::optional<Affine> rows = exact_quotient(affine(count), affine(length));
  return rows && is_nonnegative(*rows) && is_nonnegative(affine(length)) ? rows : std::nullopt;
}

// SIMD lanes can divide by a constant, and gain from rows only where the quotient finds an element.
bool is_worth_rows(const Inst& loop, Value divisor) {
  if (!divisor.is_constant()) return true;
  const auto is_other = [&](const Atom& atom) { return atom != Atom{loop.index(), divisor}; };
  return divisor.as_integer() >= tuning.nests.shortest_row && contains(loop, [&](const Inst& inst) {
           return (inst.op == Op::kIndex || touches_element(inst)) && !affine(inst.operands[1]).all_atoms(is_other);
         });
}

// The shortest of the lengths that the loop's index is divided by, or null.
Value row_length(const Inst& loop) {
  if (!loop.loop || loop.loop->is_conditional || loop.combiner() != nullptr) return {};
  Value length;
  walk(loop.body(), [&](const Inst& inst) {
    const Value divisor = divides_index(inst, loop) ? inst.operands[1] : Value();
    if (divisor && divisor != length && (!length || whole_rows(length, divisor)) && is_worth_rows(loop, divisor))
      length = divisor;
  });
  const bool can_copy_body = length && estimate_cost(loop.body(), 1) <= tuning.lanes.largest_copied_body;
  return length && (can_copy_body || whole_rows(loop.count(), length)) ? length : Value();
}

class Delinearizer : public Rewriter {
 public:
  explicit Delinearizer(Builder& target) : Rewriter(target) { builder.hoists = true; }

 private:
  // Where the copy of a loop stands.
  struct Place {
    const Inst* loop;
    Value divisor;
    Value quotient{};
    Value remainder{};
  };

  // The instruction's result in terms of the quotient and the remainder, if it is simpler so. Else null.
  Value simplified(const Inst& inst, const Place& at) {
    const Inst& loop = *at.loop;
    if (divides_index(inst, loop) && inst.operands[1] == at.divisor)
      return inst.is(Prim::kDiv) ? at.quotient : at.remainder;
    if (const auto rows = divides_index(inst, loop) ? whole_rows(inst.operands[1], at.divisor) : std::nullopt) {
      const Value outer = builder.scalar(inst.prim, {at.quotient, emit(*this, *rows)});
      return inst.is(Prim::kDiv) ? outer : builder.add(builder.mul(outer, map(at.divisor)), at.remainder);
    }
    // A remainder may also be written as `k - (k div m) * m`.
    if ((!inst.is(Prim::kSub) && !inst.is(Prim::kAdd)) || inst.result().type() != kInt) return {};
    const Atom quotient{loop.index(), at.divisor};
    const Affine form = affine(inst.result());
    const Affine times = coefficient(form, loop);
    const Affine rest = form - times * (Affine::of({loop.index()}) - Affine::of(quotient) * affine(at.divisor));
    if (times.terms.empty() || !is_invariant(times, loop) || !is_invariant(rest, loop)) return {};
    return builder.add(builder.mul(emit(*this, times), at.remainder), emit(*this, rest));
  }

  // A length that is not negative, and what a row's number is multiplied by to give the quotient.
  std::pair<Value, Value> length_and_sign(Value divisor) {
    const Value one = Value::integer(1);
    if (is_nonnegative(affine(divisor)) || builder.facts().proves_at_most(Value::integer(0), map(divisor)))
      return {map(divisor), one};
    // No loop is as long as the limit.
    const Value bounded =
        builder.max(builder.min(map(divisor), Value::integer(kSizeLimit)), Value::integer(-kSizeLimit));
    return {builder.scalar(Prim::kAbs, {bounded}),
            builder.select(builder.is_positive(bounded), one, Value::integer(-1))};
  }

  void split(const Inst& loop, Value divisor) {
    builder.remark(loop.origin, "cut into rows, so that its index need not be divided");
    transform::Pieces pieces(*this, loop);
    const auto [length, sign] = length_and_sign(divisor);
    const auto run_row = [&, length = length, sign = sign](Value row, Value count, ValueSpan state) {
      const Value first = builder.scalar(Prim::kTileStart, {row, length});
      return builder.loop(count, state, [&](Value step, ValueSpan carried) {
        places_.push_back({&loop, divisor, builder.mul(row, sign), step});
        Iteration iteration = pieces.iterate(builder.add(first, step), carried);
        places_.pop_back();
        return iteration;
      });
    };
    const auto run_rows = [&, length = length](Value rows, ValueSpan initial) {
      return builder.loop(rows, initial,
                          [&](Value row, ValueSpan state) { return pieces.pass_on(run_row(row, length, state)); });
    };
    if (const std::optional<Affine> form = whole_rows(loop.count(), divisor)) {
      const Value rows = emit(*this, *form);
      check_product(rows, length);
      return pieces.finish(run_rows(rows, pieces.initial()));
    }
    // A quotient by zero is never used.
    const Value rows =
        builder.div(builder.max(pieces.count(), Value::integer(0)), builder.max(length, Value::integer(1)));
    pieces.finish(transform::peel(
        builder, pieces.count(), builder.scalar(Prim::kTileStart, {rows, length}), pieces.initial(), pieces.totals(),
        [&](Range, ValueSpan state) { return run_rows(rows, state); },
        [&](Range rest, ValueSpan state) { return run_row(rows, rest.count, state); }));
  }

  // The count was that product only if it did not wrap.
  void check_product(Value a, Value b) {
    const Value product = builder.mul(builder.scalar(Prim::kToFloat, {a}), builder.scalar(Prim::kToFloat, {b}));
    builder.check(builder.lt(product, builder.number(2 * kSizeLimit)), Failure::kSize, {Value::integer(INT64_MAX)});
  }

  void visit(const Inst& inst) override {
    for (const Place& place : inst.op == Op::kScalar ? std::span(places_) : std::span<Place>()) {
      if (const Value known = simplified(inst, place)) return bind(inst.result(), known);
    }
    const Value divisor = row_length(inst);
    divisor ? split(inst, divisor) : copy(inst);
  }

  std::vector<Place> places_;
};

}  // namespace

bool delinearize(const Unit& unit) {
  return rewrite_where<Delinearizer>(unit, [](const Inst& inst) { return static_cast<bool>(row_length(inst)); });
}

}  // namespace ksc::opt
