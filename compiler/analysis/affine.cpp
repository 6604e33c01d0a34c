#include "analysis/affine.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// Values are shared, so a search without limits could take exponential time.
constexpr int kLevels = 8;
constexpr std::size_t kMostTerms = 16;

Affine expand(Value value, int levels) {
  if (value.is_constant()) return Affine::constant(value.as_integer());
  const Inst* def = def_if(value, Op::kScalar);
  if (def == nullptr || levels == 0) return Affine::of({value});
  const auto operand = [&](std::size_t position) { return expand(def->operands[position], levels - 1); };
  const auto quotient = [&] { return Affine::of({def->operands[0], def->operands[1]}); };
  Affine form = Affine::of({value});
  if (def->is(Prim::kAdd)) form = operand(0) + operand(1);
  if (def->is(Prim::kSub)) form = operand(0) - operand(1);
  if (def->is(Prim::kNeg)) form = Affine() - operand(0);
  if (def->is(Prim::kMul) || def->is(Prim::kTileStart)) form = operand(0) * operand(1);
  if (def->is(Prim::kDiv)) form = quotient();
  if (def->is(Prim::kMod)) form = operand(0) - quotient() * operand(1);
  return form.terms.size() <= kMostTerms ? form : Affine::of({value});
}

const Inst* loop_of(const Atom& atom) { return atom.divisor ? nullptr : loop_of_index(atom.value); }

// The terms that hold all these atoms, without them, and then the other terms.
std::pair<Affine, Affine> factor_out(const Affine& form, const std::vector<Atom>& atoms) {
  Affine quotient;
  Affine rest;
  for (const Affine::Term& term : form.terms) {
    Affine::Term reduced{term.factor, {}};
    std::ranges::set_difference(term.atoms, atoms, std::back_inserter(reduced.atoms));
    std::ranges::includes(term.atoms, atoms) ? quotient.add(reduced) : rest.add(term);
  }
  return {quotient, rest};
}

}  // namespace

Affine affine(Value value) { return expand(value, kLevels); }

Affine coefficient(const Affine& form, const Inst& loop) { return factor_out(form, {{loop.index()}}).first; }
Affine without(const Affine& form, const Inst& loop) { return factor_out(form, {{loop.index()}}).second; }

std::int64_t constant_step(const Affine& form, const Inst& loop) {
  return coefficient(form, loop).as_constant().value_or(0);
}

bool has_small_step(const Affine& form, const Inst& loop) {
  constexpr std::int64_t kSteepest = 1 << 12;
  const std::optional<std::int64_t> step = coefficient(form, loop).as_constant();
  return step && *step >= -kSteepest && *step <= kSteepest;
}

bool is_invariant(const Affine& form, const Inst& loop) {
  return form.all_atoms([&](const Atom& atom) { return atom.depth() < loop.index().depth(); });
}

bool is_affine(const Affine& form, const Inst& loop) {
  const auto is_inner = [&](const Atom& atom) { return atom.depth() >= loop.index().depth(); };
  return form.all_atoms([&](const Atom& atom) { return !is_inner(atom) || loop_of(atom) != nullptr; }) &&
         std::ranges::all_of(form.terms,
                             [&](const auto& term) { return std::ranges::count_if(term.atoms, is_inner) <= 1; });
}

Loops loops_in(const Affine& form) {
  Loops loops;
  for (const Affine::Term& term : form.terms) {
    for (const Atom& atom : term.atoms) {
      if (loop_of(atom) != nullptr && std::ranges::count(loops, loop_of(atom)) == 0) loops.push_back(loop_of(atom));
    }
  }
  std::ranges::sort(loops, {}, [](const Inst* loop) { return loop->index().depth(); });
  return loops;
}

bool is_nonnegative(const Affine& form) {
  const auto is_count = [](const Atom& atom) {
    if (atom.divisor) return is_nonnegative(affine(atom.value)) && is_nonnegative(affine(atom.divisor));
    return def_if(atom.value, Op::kSize) != nullptr || loop_of(atom) != nullptr;
  };
  return std::ranges::all_of(form.terms, [](const auto& term) { return term.factor > 0; }) && form.all_atoms(is_count);
}

std::optional<Affine> exact_quotient(const Affine& form, const Affine& divisor) {
  if (divisor.terms.size() != 1 || divisor.terms.front().factor <= 0) return std::nullopt;
  const auto& [factor, atoms] = divisor.terms.front();
  auto [quotient, rest] = factor_out(form, atoms);
  for (Affine::Term& term : quotient.terms) {
    if (term.factor % factor != 0) return std::nullopt;
    term.factor /= factor;
  }
  return rest.terms.empty() ? std::optional(quotient) : std::nullopt;
}

Value emit(Builder& builder, const Affine& form, const std::function<Value(Value)>& value_of) {
  Value sum = Value::integer(0);
  for (const Affine::Term& term : form.terms) {
    Value product = Value::integer(term.factor);
    for (const Atom& atom : term.atoms) {
      const Value value = value_of(atom.value);
      product = builder.mul(product, atom.divisor ? builder.div(value, value_of(atom.divisor)) : value);
    }
    sum = builder.add(sum, product);
  }
  return sum;
}

Value emit(Rewriter& rewriter, const Affine& form) {
  return emit(rewriter.builder, form, [&](Value old) { return rewriter.map(old); });
}

Value emit_end(Rewriter& outside, const Affine& form, const Inst& nest, End end) {
  return emit(outside.builder, form, [&](Value value) {
    if (!is_inside(value, nest)) return outside.map(value);
    const Inst& loop = *loop_of_index(value);
    const bool is_last = (constant_step(form, loop) > 0) == (end == End::kGreatest);
    return is_last ? outside.builder.sub(outside.map(loop.count()), Value::integer(1)) : Value::integer(0);
  });
}

}  // namespace ksc::analysis
