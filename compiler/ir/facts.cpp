#include "ir/facts.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace ksc::ir {
namespace {

// A proof is a short search: it fails soon, and leaves a check in the program.
constexpr int kProofSteps = 6;
constexpr int kProofBudget = 80;
constexpr std::size_t kBoundsPerAtom = 8;
constexpr std::int64_t kFactorLimit = 1 << 10;
constexpr int kSmallLevels = 3;

bool is_within(std::int64_t value, std::int64_t limit) { return value >= -limit && value <= limit; }

bool has_small_numbers(const Linear& form) {
  std::int64_t weight = 0;
  for (const auto& [atom, factor] : form.terms) {
    if (!is_within(factor, kFactorLimit)) return false;
    weight += std::abs(factor);
  }
  return weight <= kFactorLimit && is_within(form.constant, kSizeLimit * 4);
}

}  // namespace

std::vector<std::uint64_t> Scopes::hide_inside(int depth) {
  std::vector<std::uint64_t> hidden(serials_.begin() + depth + 1, serials_.end());
  serials_.resize(serials_.size() - hidden.size());
  return hidden;
}

Value Facts::canonical(Value value) const {
  if (!value.type().is(Scalar::kInt) && !value.type().is(Scalar::kBool)) return value;
  for (auto found = replacements_.find(value); found != replacements_.end() && scopes_.holds(found->second.stamp);
       found = replacements_.find(value)) {
    value = found->second.fact;
  }
  return value;
}

void Facts::assume(Value condition, bool truth) {
  if (canonical(condition).is_constant() || condition.type().is_varying) return;
  replacements_[condition] = {Value::boolean(truth), scopes_.stamp(scopes_.depth())};
  // `a && b` is a branch, one side of which could not have given this.
  if (const Inst* choice = def_if(condition, Op::kIf)) {
    for (const std::size_t side : {0U, 1U}) {
      if (choice->regions[side].yields[choice->position_of(condition)].is_boolean(!truth))
        assume(choice->operands[0], side == 1);
    }
  }
  const Inst* def = def_if(condition, Op::kScalar);
  if (def == nullptr) return;
  const Value a = def->operands.front();
  const Value b = def->operands.back();
  if (def->is(Prim::kNot)) assume(a, !truth);
  if (def->is(truth ? Prim::kAnd : Prim::kOr)) {
    assume(a, truth);
    assume(b, truth);
  }
  if (a.type() != kInt) return;
  if (def->is(Prim::kLt)) truth ? assume_at_most(a, b, 1) : assume_at_most(b, a, 0);
  if (def->is(Prim::kLe)) truth ? assume_at_most(a, b, 0) : assume_at_most(b, a, 1);
  if (def->is(truth ? Prim::kEq : Prim::kNe)) {
    assume_at_most(a, b, 0);
    assume_at_most(b, a, 0);
  }
  if (def->is(truth ? Prim::kNe : Prim::kEq)) {
    if (proves_at_most(a, b)) assume_at_most(a, b, 1);
    if (proves_at_most(b, a)) assume_at_most(b, a, 1);
  }
  if (def->is(Prim::kInRange) && truth) {
    assume_at_most(Value::integer(0), a, 0);
    assume_at_most(a, b, 1);
    if (is_small(b) && !is_small(a)) small_[a] = scopes_.stamp(scopes_.depth());
  }
}

void Facts::assume_checked(Value condition) {
  assume(condition, true);
  if (const Inst* equal = def_if(condition, Prim::kEq); equal != nullptr && equal->operands[0].type() == kInt) {
    assume_equal(equal->operands[0], equal->operands[1]);
  }
  const Inst* either = def_if(condition, Prim::kOr);
  for (std::size_t side = 0; either != nullptr && side < 2; ++side) {
    const Inst* empty = def_if(either->operands[side], Prim::kLe);
    if (empty == nullptr || !empty->operands[1].is_integer(0)) continue;
    if_positive_[empty->operands[0]].push_back({either->operands[1 - side], scopes_.stamp(scopes_.depth())});
  }
}

void Facts::assume_positive(Value count) {
  assume_at_most(Value::integer(0), count, 1);
  for (const auto& [condition, stamp] : lookup(if_positive_, count)) {
    if (scopes_.holds(stamp)) assume_checked(condition);
  }
}

void Facts::assume_equal(Value a, Value b) {
  a = canonical(a);
  b = canonical(b);
  const auto age = [](Value value) { return std::tuple(!value.is_constant(), value.depth(), value.id()); };
  if (age(b) < age(a)) std::swap(a, b);
  if (a == b || b.is_constant()) return;
  if (is_small(b) && !is_small(a)) small_[a] = scopes_.stamp(scopes_.depth());
  replacements_[b] = {a, scopes_.stamp(scopes_.depth())};
}

bool Facts::is_small(Value value, int level) const {
  if (is_small_atom(value, level)) return true;
  const Linear form = Linear::of(value);
  // Nested forms may not grow, or their bounds would multiply.
  const auto fits = [&](const auto& term) {
    return (level == 0 || is_within(term.second, 1)) && is_small_atom(term.first, level);
  };
  return has_small_numbers(form) && (level == 0 || form.terms.size() <= 2) && std::ranges::all_of(form.terms, fits);
}

bool Facts::is_small_atom(Value atom, int level) const {
  if (atom.is_constant()) return is_within(atom.as_integer(), kSizeLimit);
  if (loop_of_index(atom) != nullptr || def_if(atom, Op::kSize) != nullptr) return true;
  if (const auto found = small_.find(atom); found != small_.end() && scopes_.holds(found->second)) return true;
  const Inst* def = def_if(atom, Op::kScalar);
  if (def != nullptr && def->is(Prim::kTileStart)) return true;
  if (def == nullptr || level == kSmallLevels) return false;
  const auto small = [&](std::size_t position) { return is_small(def->operands[position], level + 1); };
  if (def->is(Prim::kDiv)) return small(0);
  if (def->is(Prim::kMod)) return small(1);
  if (def->is(Prim::kSelect)) return small(1) && small(2);
  if ((!def->is(Prim::kMin) && !def->is(Prim::kMax)) || !small(1)) return false;
  const Inst* other_end = def_if(def->operands[0], def->is(Prim::kMin) ? Prim::kMax : Prim::kMin);
  return small(0) || (other_end != nullptr && is_small(other_end->operands[1], level + 1));
}

// A form that equals the value as a true integer: where the arithmetic might wrap, the value is an atom.
Linear Facts::exact(Value value) const {
  Linear form = Linear::of(value);
  const bool cannot_wrap = has_small_numbers(form) && std::ranges::all_of(form.terms, [&](const auto& term) {
                             return is_small_atom(term.first, 0);
                           });
  return cannot_wrap ? form : Linear::atom(value);
}

void Facts::assume_at_most(Value low, Value high, std::int64_t gap) {
  if (has_small_numbers(exact(low)) && has_small_numbers(exact(high)))
    assume_nonnegative(exact(high) - exact(low) + -gap);
}

void Facts::assume_nonnegative(const Linear& form) {
  for (const auto& [atom, factor] : form.terms) {
    auto& known = nonnegative_[atom];
    while (!known.empty() && !scopes_.holds(known.back().stamp)) known.pop_back();
    known.push_back({form, scopes_.stamp(scopes_.depth())});
  }
}

// Forms that mention the atom and are not negative.
std::vector<Linear> Facts::bounds_of(Value atom, int& budget) const {
  const Linear self = Linear::atom(atom);
  std::vector<Linear> bounds;
  const auto nonnegative = [&](Value value) { return proves_nonnegative(exact(value), kProofSteps, budget); };
  if (const Inst* loop = loop_of_index(atom)) {
    bounds = {self, exact(loop->count()) - self + -1};
  } else if (def_if(atom, Op::kSize) != nullptr || def_if(atom, Prim::kTileStart) != nullptr) {
    bounds = {self, Linear{kSizeLimit - 1} - self};
  } else if (const Inst* def = def_if(atom, Op::kScalar); def != nullptr && def->operands.size() == 2) {
    const Value a = def->operands[0];
    const Value b = def->operands[1];
    if (def->is(Prim::kMin)) bounds = {exact(a) - self, exact(b) - self};
    if (def->is(Prim::kMin) && nonnegative(a) && nonnegative(b)) bounds.push_back(self);
    if (def->is(Prim::kMax)) bounds = {self - exact(a), self - exact(b)};
    if (def->is(Prim::kMod) && nonnegative(a)) bounds = {self};
    if (def->is(Prim::kMod) && proves_nonnegative(exact(b) + -1, kProofSteps, budget))
      bounds.push_back(exact(b) - self + -1);
    if (def->is(Prim::kDiv) && b.is_constant() && b.as_integer() > 0 && b.as_integer() <= kFactorLimit &&
        nonnegative(a)) {
      const Linear remainder = exact(a) - self * b.as_integer();
      bounds = {self, remainder, Linear{b.as_integer() - 1} - remainder};
    }
  }
  if (const auto found = nonnegative_.find(atom); found != nonnegative_.end()) {
    const std::size_t first = found->second.size() - std::min(found->second.size(), kBoundsPerAtom);
    for (std::size_t k = found->second.size(); k-- > first;) {
      if (scopes_.holds(found->second[k].stamp)) bounds.push_back(found->second[k].fact);
    }
  }
  return bounds;
}

// Eliminates the newest atom by each bound in turn, as Fourier and Motzkin do.
bool Facts::proves_nonnegative(const Linear& form, int steps, int& budget) const {
  if (!has_small_numbers(form)) return false;
  if (form.terms.empty()) return form.constant >= 0;
  if (steps == 0 || --budget <= 0) return false;
  const auto [atom, factor] = form.terms.back();
  for (const Linear& bound : bounds_of(atom, budget)) {
    const std::int64_t other = bound.factor(atom);
    if (other == 0 || (other > 0) != (factor > 0) || !has_small_numbers(bound)) continue;
    // For Integers, k * form > -k is enough.
    const Linear rest = form * std::abs(other) + (std::abs(other) - 1) - bound * std::abs(factor);
    if (proves_nonnegative(rest, steps - 1, budget)) return true;
  }
  return false;
}

bool Facts::proves_at_most(Value low, Value high, std::int64_t gap) const {
  const Linear below = exact(low);
  const Linear above = exact(high);
  int budget = kProofBudget;
  return has_small_numbers(below) && has_small_numbers(above) &&
         proves_nonnegative(above - below + -gap, kProofSteps, budget);
}

}  // namespace ksc::ir
