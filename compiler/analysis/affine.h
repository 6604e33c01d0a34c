// How does an index move as the loops around it advance?
#pragma once

#include "analysis/nest.h"
#include "analysis/polynomial.h"
#include "ir/rewriter.h"

namespace ksc::analysis {

// An Integer as a sum of loop indices, each times a coefficient that may itself be made of sizes: `i * m + j - 1`.
// A remainder is its dividend less a multiple of the quotient, so `(k div m) * m + k mod m` is seen to be `k`.
using Affine = Polynomial<std::int64_t>;

Affine affine(ir::Value value);

// What multiplies the loop's index, and the rest of the form.
Affine coefficient(const Affine& form, const ir::Inst& loop);
Affine without(const Affine& form, const ir::Inst& loop);
// The coefficient if it is a constant, and else 0.
std::int64_t constant_step(const Affine& form, const ir::Inst& loop);
// Whether it is a constant so small that the form cannot wrap on the way from one end of the loop to the other.
bool has_small_step(const Affine& form, const ir::Inst& loop);

// Whether all of it is known before the loop starts.
bool is_invariant(const Affine& form, const ir::Inst& loop);
// Whether it is that, plus the indices of the loop and of those inside it, each times a coefficient that is.
bool is_affine(const Affine& form, const ir::Inst& loop);
// The loops whose indices it holds, outermost first.
Loops loops_in(const Affine& form);

// Whether it is made of sizes and loop indices, with no negative factor.
bool is_nonnegative(const Affine& form);
// Nothing unless the divisor is one term, which goes into each term of the form.
std::optional<Affine> exact_quotient(const Affine& form, const Affine& divisor);

// Its value, given those that its atoms are made of.
ir::Value emit(ir::Builder& builder, const Affine& form, const std::function<ir::Value(ir::Value)>& value_of);
// The same in the copy that the rewriter is making.
ir::Value emit(ir::Rewriter& rewriter, const Affine& form);

// Its least or greatest value in the nest, given the values from outside that. Needs: its loops there have constant
// coefficients, and counts from outside too.
enum class End : bool { kLeast, kGreatest };
ir::Value emit_end(ir::Rewriter& outside, const Affine& form, const ir::Inst& nest, End end);

}  // namespace ksc::analysis
