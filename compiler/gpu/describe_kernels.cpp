#include <fmt/core.h>

#include "gpu/kernel.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"

namespace ksc::gpu {
namespace {

using namespace ir;

std::string describe_loop(const Inst& loop, const Kernel& kernel, bool is_interleaved) {
  const std::string_view packs = kernel.streams.contains(&loop) && !is_interleaved ? ", 16 bytes at a time" : "";
  if (loop.is_at(Level::kTeam)) return fmt::format("shared by the threads of a team{}", packs);
  if (!loop.is_at(Level::kGrid)) return "runs in order, inside a kernel";
  const std::string what =
      kernel.grid.size() == 1 ? "a kernel" : fmt::format("one of {} axes of a kernel", kernel.grid.size());
  return fmt::format("{}, with a {} for each iteration{}", what, kernel.has_teams() ? "team of threads" : "thread",
                     packs);
}

std::string_view describe_temporary(Value tensor) {
  const bool is_staged = def_if(tensor, Op::kStage) != nullptr;
  if (is_staged) return "its row is staged in shared memory, if it fits";
  switch (space_of(tensor)) {
    case Space::kLocal: return "a temporary lives in registers";
    case Space::kSliced: return "a temporary lives in shared memory if it fits, and each thread keeps its own part";
    case Space::kPerTeam: return "a temporary lives in shared memory if it fits, and else in global memory";
    default: return "a temporary lives in global memory";
  }
}

std::string_view describe_addition(const Inst& addition, const Inst& kernel) {
  if (addition.has(kBinned)) return "adds atomically to integer bins, so that the order does not show";
  if (kernel.has(kLoneTeam)) return "adds in order, as one team runs the whole kernel";
  return kernel.has(kLoneThreads) ? "adds in order, as each team is one thread" : "adds atomically, in no fixed order";
}

void describe(Module& module, const Inst& inst, const Site& site) {
  const Kernel kernel(site);
  const auto remark = [&](Origin origin, std::string_view text) {
    module.remarks.push_back({origin, std::string(text)});
  };
  walk(inst, [&](const Inst& inner) {
    if (inner.loop) remark(inner.origin, describe_loop(inner, kernel, inst.has(kInterleaved)));
    if (inner.op == Op::kMerge)
      remark(inner.origin, "each team sums its own additions, and a second kernel joins them");
    if (inner.has(kAtomic)) remark(inner.origin, describe_addition(inner, inst));
  });
  for (const analysis::Touch& touch : site.touches) {
    const Inst* fastest = kernel.has_teams() && kernel.walk != Kernel::Walk::kColumns ? team_loop_of(touch)
                          : site.grid.empty()                                         ? nullptr
                                                                                      : site.grid.back();
    if (fastest != nullptr && site.is_given(touch.tensor) &&
        touch.stride(*fastest, analysis::Variance(*fastest)) == analysis::Stride::kFixed)
      remark(touch.inst->origin, "neighbouring threads touch elements that are far apart");
  }
  for (const Value tensor : find_temporaries(inst))
    remark((tensor.def() != nullptr ? tensor.def() : tensor.binder())->origin, describe_temporary(tensor));
}

}  // namespace

bool describe_kernels(const Unit& unit) {
  return annotate_kernels(unit, std::bind_front(describe, std::ref(unit.module)));
}

}  // namespace ksc::gpu
