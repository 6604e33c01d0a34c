// An entry over a batch of its arguments, for a framework's `vmap`.
#pragma once

#include <vector>

#include "types/check.h"

namespace ksc::types {

// For each scalar or tensor, left to right, how many of its axes come before the batch's. The batch's axis stands
// between two levels of a tensor of tensors, and in an argument it is inside every tuple.
struct EntryBatch {
  static constexpr int kShared = -1;  // The argument is the same for the whole batch.

  std::vector<int> parameters;
  std::vector<int> results;  // Where one is not 0, the batch must not be empty, nor its samples differ in shape.
};

// It takes the size of the batch after the entry's own parameters.
Entry batch_entry(Module& module, const Entry& entry, const EntryBatch& batch);

}  // namespace ksc::types
