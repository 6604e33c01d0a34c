// What do the steps of a loop do with a state that they carry? One that they only add to, or of which each changes its
// own part, need not keep them in order.
#pragma once

#include <optional>

#include "analysis/access.h"
#include "analysis/updates.h"
#include "ir/walk.h"

namespace ksc::analysis {

// Of a dense tensor that the loop updates. The tensor of each access is the version that it is made in.
struct StateUses {
  ir::ValueSet versions;       // Those inside the loop.
  ir::ValueMap<Access> views;  // Their rows and elements.
  std::vector<Access> reads;   // Of an element, or of all that is under a row that is used whole.
  std::vector<Access> writes;
  std::vector<const ir::Inst*> sets;

  // Nothing unless the next state comes from the current one by kSets alone, and those are all that there are.
  static std::optional<StateUses> of(const ir::Inst& loop, std::size_t state, const Updates& updates);

  bool only_adds() const;
  // Whether no step touches an element that another one writes, or reads one after it has itself written.
  bool is_independent(const ir::Inst& loop) const;
};

// Step i writes only the slice at `positions`, where the last of those is `first + step * i`:
//
//   t[r, :, i + 1, :] = f(t[r - 1, ...], t[r, :, i, :], t[r, :, i + 2, :])      prefix {r}, axis 2, lag 1
struct OwnSlices {
  std::vector<Affine> prefix;  // The positions on the leading axes, which are the same in all steps.
  std::size_t axis = 0;        // Any axes between the prefix and this, and those after it, are the slice's.
  Affine first;
  std::int64_t step = 1;  // Or -1.
  std::int64_t lag = 0;   // The most steps by which a read is behind the write.

  static std::optional<OwnSlices> of(const ir::Inst& loop, const StateUses& uses);

  // How many steps ago the slice at these positions was written, where 0 is the current step. Nothing if no step has
  // written it yet, or if they end short of the axis.
  std::optional<std::int64_t> age(ir::ValueSpan positions, const ir::Inst& loop) const;
};

// Whether a scalar state is a total: each step only adds to it by kAccumulate, and reads it no further.
bool is_total(const ir::Inst& loop, std::size_t state, const ir::Users& users);

// What every step adds to an Integer state, if that is the same for all.
std::optional<Affine> find_increment(const ir::Inst& loop, std::size_t state);

}  // namespace ksc::analysis
