// Which elements does a statement touch?
#pragma once

#include "analysis/affine.h"
#include "analysis/variance.h"

namespace ksc::analysis {

// How the address of an element moves from one iteration of a loop to the next.
enum class Stride : std::uint8_t {
  kNone,
  kUnit,   // To a neighbour in memory.
  kFixed,  // By the same distance each time.
  kIrregular,
};

// A tensor, and the positions along its leading axes. With fewer positions than axes it may touch all under them.
// Through a kSegment it has more: the row, and then the positions in that.
struct Access {
  ir::Value tensor;
  ir::Values positions;

  // A view, as rows picked from a tensor. It goes back for as long as `is_view` holds.
  static Access of(ir::Value view, const std::function<bool(ir::Value)>& is_view);
  // The element that a kIndex, kAddTo or kStore names, in a tensor that was made at that depth or outside it, or is no
  // view at all.
  static Access of(const ir::Inst& inst, int depth);
  // The same, in a tensor that is from outside the loop.
  static Access of(const ir::Inst& inst, const ir::Inst& loop) { return of(inst, loop.index().depth() - 1); }

  // Whether each position is, in the loop and those inside it.
  bool is_affine(const ir::Inst& loop) const;
  Stride stride(const ir::Inst& loop, const Variance& variance) const;
};

// An access by a statement inside some instruction.
struct Touch : Access {
  ir::Inst* inst;
  Loops loops;          // Those around the statement, up to and with that instruction.
  bool is_conditional;  // Whether a branch is around it too.

  bool writes() const { return inst->op != ir::Op::kIndex; }
  bool adds() const { return inst->op == ir::Op::kAddTo || inst->op == ir::Op::kContract; }
};

// Whether it is a kIndex that gives no tensor, a kAddTo or a kStore.
bool touches_element(const ir::Inst& inst);

// Each load of an element and each write inside an instruction of a region at that depth.
std::vector<Touch> find_touches(const ir::Inst& root, int depth);
inline std::vector<Touch> find_touches(const ir::Inst& loop) { return find_touches(loop, loop.index().depth() - 1); }

// Whether the inner loop goes down the columns of a matrix while the outer one goes along its rows, and never the
// reverse.
bool goes_down_columns(const ir::Inst& outer, const ir::Inst& inner, const Variance& variance);

// Whether the Integer is a sum of two of these loops' indices, as the index of a convolution's input is.
bool is_sliding(ir::Value position, const Loops& loops);

}  // namespace ksc::analysis
