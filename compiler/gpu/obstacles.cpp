#include "gpu/obstacles.h"

#include <algorithm>

#include "analysis/ranges.h"
#include "ir/walk.h"

namespace ksc::gpu {
namespace {

using namespace ir;

constexpr std::string_view kRagged = "it uses a tensor whose rows may differ in size";
constexpr std::string_view kRecords = "it keeps records, for a reverse pass or a sparsity pattern";

std::string_view obstacle_of(Type type) {
  if (type.scalar == Scalar::kString) return "it uses a String";
  if (type.scalar == Scalar::kRecord) return kRecords;
  return type.is_dense() ? "" : kRagged;
}

std::string obstacle_of_operation(const Inst& inst, const Module& module) {
  switch (inst.op) {
    case Op::kSize:
    case Op::kIndex:
    case Op::kSegment:
    case Op::kCheck:
    case Op::kMissing:
    case Op::kZeros:
    case Op::kAllocate:
    case Op::kMutable:
    case Op::kAddTo:
    case Op::kContract:
    case Op::kStore:
    case Op::kFreeze: return "";
    case Op::kScalar:
    case Op::kIf:
    case Op::kLoop:
    case Op::kCheckpoint:
      return std::ranges::any_of(inst.results, &Type::is_ref, &Value::type) ? "it chooses between accumulators" : "";
    case Op::kCall: return "it calls `" + module[inst.callee].name + "`, which recurses or was not inlined";
    case Op::kExternal:
      if (calls_device_function(inst)) return "";
      return "it calls `" + module.externals[static_cast<std::size_t>(inst.external)].name + "`, a host function";
    case Op::kPrint: return "it prints";
    case Op::kBench: return "it is timed";
    case Op::kSparsity:
    case Op::kPack:
    case Op::kUnpack: return std::string(kRecords);
    case Op::kRagged:
    case Op::kRebox:
    case Op::kZerosLike: return std::string(kRagged);
    case Op::kLiteral:
    case Op::kStopGradient:
    case Op::kSet:
    case Op::kThaw:
    case Op::kForward:
    case Op::kReverse:
    case Op::kKernel:
    case Op::kClear:
    case Op::kBarrier:
    case Op::kStage:
    case Op::kUnstage:
    case Op::kPrefetch:
    case Op::kLoadRows:
    case Op::kStoreRows:
    case Op::kAddRows:
    case Op::kMerge:
    case Op::kLoadLanes:
    case Op::kStoreLanes:
    case Op::kAddLanes: break;
  }
  return "it is not ready to be scheduled";
}

}  // namespace

bool is_portable(Type type) { return obstacle_of(type).empty(); }

bool calls_device_function(const Inst& inst) {
  const auto is_number = [](Value value) { return !value.type().is_tensor() && is_portable(value.type()); };
  return inst.op == Op::kExternal && inst.regions.empty() && std::ranges::all_of(inst.operands, is_number) &&
         std::ranges::all_of(inst.results, is_number);
}

Values find_temporaries(const Inst& inst) {
  Values temporaries;
  walk(inst, [&](const Inst& inner) {
    if (has(inner.op, kAllocates)) temporaries.push_back(inner.result());
    for (std::size_t k = 0; inner.op == Op::kLoop && k < inner.carried_count(); ++k) {
      Value home = root_of(inner.next()[k]);
      while (const Inst* freeze = def_if(home, Op::kFreeze)) home = root_of(freeze->operands[0]);
      if (inner.next()[k].type().is_tensor() && home.depth() >= inner.index().depth())
        temporaries.push_back(inner.carried()[k]);
    }
  });
  return temporaries;
}

std::string find_obstacle_of_kind(const Inst& inst, const Module& module) {
  std::string obstacle;
  walk(inst, [&](const Inst& inner) {
    if (obstacle.empty()) obstacle = obstacle_of_operation(inner, module);
  });
  const auto note = [&](Value value) {
    if (obstacle.empty()) obstacle = obstacle_of(value.type());
  };
  for_each_use(inst, note);
  walk(inst, [&](const Inst& inner) { std::ranges::for_each(inner.results, note); });
  return obstacle;
}

std::string find_obstacle(const Inst& inst, int host_depth, const Module& module) {
  if (std::string obstacle = find_obstacle_of_kind(inst, module); !obstacle.empty()) return obstacle;
  const auto has_bound = [&](Value tensor) { return analysis::bound_elements(tensor, host_depth).has_value(); };
  return std::ranges::all_of(find_temporaries(inst), has_bound) ? "" : "it makes a tensor whose size depends on data";
}

}  // namespace ksc::gpu
