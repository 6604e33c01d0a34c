// How large can an Integer be? What holds at one point of a function is for ir::Facts to say.
#pragma once

#include "analysis/polynomial.h"
#include "target/target.h"

namespace ksc::analysis {

// Some consecutive iterations of a longer loop, as transform/split.h cuts them.
struct Tile {
  ir::Value first;
  ir::Value number;
  ir::Value length;  // Of all but the last.
  ir::Value whole_count;

  // The tile that the loop runs over, if it does.
  static std::optional<Tile> of(const ir::Inst& loop) { return of(loop.count()); }
  static std::optional<Tile> of(ir::Value count);
};

// A number that the Integer never exceeds, or else kSizeLimit.
std::int64_t constant_bound(ir::Value value);
// The same, only for a constant or a number of SIMD lanes, which C++ knows when it compiles.
std::int64_t static_size(ir::Value value);

// A bound on a magnitude: a polynomial with positive factors, in the magnitudes of its atoms. Each function gives one
// in the values of depths up to `depth`, and nothing if the answer depends on data.
using Bound = Polynomial<double>;
std::optional<Bound> bound_count(ir::Value count, int depth);
std::optional<Bound> bound_elements(ir::Value tensor, int depth);

// A guess at whether the count is no more than the size of some tensor, or than that number.
bool is_within_a_size(ir::Value count, double or_at_most);

}  // namespace ksc::analysis
