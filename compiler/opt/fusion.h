// What the two fusion passes agree on.
#pragma once

#include <unordered_map>

#include "ir/walk.h"

namespace ksc::opt {

// A parallel loop of nothing but arithmetic and memory. Fusing it with any other kind would cost it its SIMD lanes, or
// change what has been printed when an error comes.
inline bool is_plain_parallel_loop(const ir::Inst& inst) {
  const auto is_opaque = [](const ir::Inst& inner) {
    return inner.callee || inner.op == ir::Op::kPrint || inner.op == ir::Op::kExternal || inner.op == ir::Op::kBench;
  };
  return inst.op == ir::Op::kLoop && !inst.is_sequential() && !ir::is_guard(inst) && !ir::contains(inst, is_opaque);
}

// Remembers that answer, for a pass that asks it at each statement of a nest.
class PlainLoops {
 public:
  bool contains(const ir::Inst& inst) const {
    const auto [entry, is_new] = answers_.try_emplace(&inst);
    if (is_new) entry->second = is_plain_parallel_loop(inst);
    return entry->second;
  }

 private:
  mutable std::unordered_map<const ir::Inst*, bool> answers_;
};

}  // namespace ksc::opt
