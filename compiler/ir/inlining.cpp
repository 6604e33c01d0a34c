#include "ir/inlining.h"

#include <algorithm>

namespace ksc::ir {

Extent measure(const Region& region, const Inlined& inlined, std::size_t (*weigh)(const Inst&)) {
  Extent whole;
  const auto add = [&](Extent part) {
    whole = {whole.size + part.size, std::max(whole.depth, part.depth), whole.has_loop || part.has_loop};
  };
  for (const Inst* inst : region.insts) {
    add(is_inlined(*inst, inlined) ? inlined.at(inst->callee) : Extent{weigh(*inst)});
    for (const Region& inner : inst->regions) {
      const Extent part = measure(inner, inlined, weigh);
      add({part.size, part.depth + 1, part.has_loop || inst->op == Op::kLoop});
    }
  }
  return whole;
}

}  // namespace ksc::ir
