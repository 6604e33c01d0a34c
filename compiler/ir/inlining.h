// How large functions become when calls are inlined.
#pragma once

#include <map>

#include "ir/ir.h"

namespace ksc::ir {

struct Extent {
  std::size_t size = 0;
  int depth = 0;
  bool has_loop = false;
};

// The functions to inline, each with its extent once its own callees are inlined.
using Inlined = std::map<FunctionId, Extent>;

inline bool is_inlined(const Inst& inst, const Inlined& inlined) {
  return inst.op == Op::kCall && inlined.contains(inst.callee);
}

// `weigh` gives the size of one instruction, its regions aside.
Extent measure(const Region& region, const Inlined& inlined, std::size_t (*weigh)(const Inst&));

}  // namespace ksc::ir
