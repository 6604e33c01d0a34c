#include "cpu/lane_analysis.h"

#include <algorithm>
#include <ranges>

#include "analysis/access.h"
#include "analysis/aliasing.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using enum Variation;

constexpr const char* kMovesRecords = "it moves strings or the records of calls";

bool fits_in_lanes(Type type) {
  return type.scalar != Scalar::kString && type.scalar != Scalar::kRecord && type.scalar != Scalar::kUnit;
}

// How much of the row is used, if that is only a few elements at constant places.
Value short_prefix(Value row, const Inst& loop) {
  std::int64_t length = 0;
  int others = 0;
  for_each_use(loop, [&](Value value) { others += value == row ? 1 : 0; });
  walk(loop, [&](const Inst& inst) {
    if ((inst.op != Op::kIndex && inst.op != Op::kAddTo) || inst.operands[0] != row || !inst.operands[1].is_constant())
      return;
    length = std::max(length, std::min(inst.operands[1].as_integer(), tuning.lanes.longest_prefix) + 1);
    --others;
  });
  return others == 0 && length <= tuning.lanes.longest_prefix ? Value::integer(length) : Value();
}

bool is_stored_into(Value row, const Inst& loop) {
  return row.type().is_ref && contains(loop, [&](const Inst& inst) {
           return (inst.op == Op::kStore || inst.op == Op::kFreeze) && root_of(inst.operands[0]) == root_of(row);
         });
}

// Whether vectors of different lengths may all be given the longest, which nothing in the loop would notice. That pays
// for the rows of a ragged tensor, whose lengths the loop's other work already goes by.
bool can_be_padded(const Inst& allocation, const Inst& loop) {
  const auto measures = [&](const Inst& inst) {
    return inst.op == Op::kSize && analysis::is_inside(inst.operands[0], loop);
  };
  const auto is_as_long = [&](const Inst& inst) {
    return inst.op == Op::kSegment && inst.operands.back() == allocation.operands[0];
  };
  return allocation.operands.size() == 1 && contains(loop, is_as_long) && !contains(loop, measures);
}

}  // namespace

LaneAnalysis::LaneAnalysis(const Inst& loop, const Interior& part)
    : loop_(loop), part_(part), variance_(loop, [this](const Inst& inst) { return varies_with(inst); }) {
  if (loop.is_sequential()) refuse("each step needs the one before");
  variations_[loop.index()] = kConsecutive;
  std::vector<const Inst*> enclosing;
  find_packed_rows(loop.body(), enclosing);
  analyze(loop.body());
  if (!std::ranges::all_of(loop.results, fits_in_lanes, &Value::type)) refuse("it adds up the records of calls");
}

// Tensors that lanes make are all of one size.
Value LaneAnalysis::varies_with(const Inst& inst) const {
  if (inst.op != Op::kScalar) return inst.op == Op::kSize ? Value::integer(0) : Value();
  const Interior::Outcome* outcome = part_.outcome(inst.result());
  return outcome != nullptr ? outcome->value : part_.chosen(inst);
}

Variation LaneAnalysis::operator[](Value value) const {
  if (is_uniform(value)) return kUniform;
  const auto found = variations_.find(value);
  return found != variations_.end() ? found->second : value.type().is_tensor() ? kPrivate : kVarying;
}

void LaneAnalysis::refuse(std::string reason) {
  if (obstacle_.empty()) obstacle_ = std::move(reason);
}

// Looks for rows whose elements are used more than once each: along a loop that another repeats or follows, or at
// constant places inside any loop.
void LaneAnalysis::find_packed_rows(const Region& region, std::vector<const Inst*>& enclosing) {
  for (const Inst* inst : region.insts) {
    enclosing.push_back(inst);
    for (const Region& inner : inst->regions) find_packed_rows(inner, enclosing);
    enclosing.pop_back();
    if (inst->op != Op::kAddTo && (inst->op != Op::kIndex || inst->result().type().is_tensor())) continue;
    const Value row = inst->operands[0];
    const Inst* view = def_if(row, Op::kIndex);
    const int skipped = row.depth() - loop_.index().depth();
    if (view == nullptr || skipped < 0 || view->operands[0].depth() >= loop_.index().depth() ||
        !view->operands[0].type().is_dense() || !row.type().holds_floats() || packed_.contains(row))
      continue;
    const std::span between = std::span(enclosing).subspan(static_cast<std::size_t>(skipped));
    const auto loops = std::ranges::count(between, Op::kLoop, &Inst::op);
    const Inst* reader = loop_of_index(inst->operands[1]);
    Value length = inst->operands[1].is_constant() && loops > 0 ? short_prefix(row, loop_) : Value();
    if (std::ranges::count(between, reader) > 0 && reader->count().depth() <= row.depth() &&
        (loops > 1 || first_readers_.try_emplace(row, reader).first->second != reader))
      length = reader->count();
    if (length && !is_stored_into(row, loop_)) packed_[row] = {length, reader == nullptr};
  }
}

void LaneAnalysis::analyze(const Region& region) {
  for (const Inst* inst : region.insts) {
    if (obstacle_.empty()) analyze(*inst);
  }
}

Variation LaneAnalysis::of_scalar(const Inst& inst) const {
  const auto variation = [&](Value operand) { return (*this)[operand]; };
  if (const Value same = varies_with(inst)) return variation(same);
  const auto uniform = std::ranges::count(inst.operands, kUniform, variation);
  if (uniform == std::ssize(inst.operands)) return kUniform;
  const Variation most = std::ranges::max(inst.operands | std::views::transform(variation));
  if (inst.result().type() != kInt || most == kVarying) return kVarying;
  if (inst.is(Prim::kNeg)) return most;
  if (inst.is(Prim::kAdd) || inst.is(Prim::kSub)) return uniform == 1 ? most : kStrided;
  return (inst.is(Prim::kMul) || inst.is(Prim::kTileStart)) && uniform == 1 ? kStrided : kVarying;
}

Variation LaneAnalysis::address(const Inst& access) const {
  const Variation tensor = (*this)[access.operands[0]];
  const Variation index = (*this)[access.operands[1]];
  if (tensor == kPrivate) return index == kUniform ? kPrivate : kVarying;
  if (index == kUniform) return tensor;
  const bool is_last_axis = access.operands[0].type().axes == 1;
  return std::max({tensor, index, tensor == kUniform && is_last_axis ? kConsecutive : kStrided});
}

std::vector<const Inst*> LaneAnalysis::staged_accesses(const Inst& inner) const {
  // Rows are loaded before the tile runs, so no check may stand in the way.
  const auto is_obstacle = [](const Inst& inst) { return inst.loop || inst.op == Op::kCheck; };
  const bool is_short = inner.count().is_constant() && inner.count().as_integer() < tuning.lanes.shortest_staged;
  const bool is_ragged = !is_uniform(inner.count());
  if (is_short || inner.loop->is_conditional || contains(inner.body(), is_obstacle)) return {};
  std::vector<const Inst*> accesses;
  std::ranges::copy_if(inner.body().insts, std::back_inserter(accesses), [&](const Inst* inst) {
    if (!analysis::touches_element(*inst) || address(*inst) != (is_ragged ? kVarying : kStrided)) return false;
    const Value row = inst->operands[0];
    if (is_ragged && (*this)[row] != kVarying) return false;
    const analysis::Affine position = analysis::affine(inst->operands[1]);
    const std::int64_t step = analysis::constant_step(position, inner);
    return !analysis::is_inside(row, inner) && row.type().holds_floats() && (step == 1 || (is_ragged && step == -1)) &&
           analysis::is_affine(position, inner);
  });
  return accesses;
}

void LaneAnalysis::analyze_access(const Inst& inst) {
  const Value tensor = inst.operands[0];
  const Variation where = address(inst);
  const bool is_shared = where == kUniform && inst.op == Op::kIndex;
  if (!is_shared && !fits_in_lanes(tensor.type())) refuse(kMovesRecords);
  if (!tensor.type().is_dense() && !is_shared)
    refuse(inst.op == Op::kStore ? "it makes rows of different sizes" : "it takes rows from a ragged tensor");
  if (inst.op != Op::kIndex) return;
  const Value result = inst.result();
  if (!result.type().is_tensor()) return;
  if (is_shared) packed_.erase(result);
  variations_[result] = packed_.contains(result) ? kPrivate : where;
}

void LaneAnalysis::analyze_regions(const Inst& inst) {
  for (const Region& region : std::span(inst.regions).first(inst.loop ? 1 : inst.regions.size())) analyze(region);
  const bool ends_apart = inst.loop && inst.loop->is_conditional && !is_uniform(inst.body().yields.back());
  const bool lanes_diverge = ends_apart || (!inst.operands.empty() && !is_uniform(inst.operands[0]));
  // Any other is copied into a private one.
  const auto can_be_private = [&](Value tensor) {
    return tensor.type().is_dense() && !tensor.type().is_ref ? (*this)[tensor] != kVarying
                                                             : (*this)[tensor] == kPrivate;
  };
  for (const Value result : inst.results) {
    if (is_uniform(result)) continue;
    if (result.type().is_tensor() &&
        (lanes_diverge || !std::ranges::all_of(analysis::choices_of(result), can_be_private)))
      refuse("it chooses between whole tensors");
    if (!fits_in_lanes(result.type())) refuse(kMovesRecords);
  }
}

void LaneAnalysis::analyze(const Inst& inst) {
  const bool all_uniform = std::ranges::all_of(inst.operands, [&](Value operand) { return is_uniform(operand); });
  switch (inst.op) {
    case Op::kScalar:
      variations_[inst.result()] = of_scalar(inst);
      if (!all_uniform && !fits_in_lanes(inst.operands.back().type())) refuse(kMovesRecords);
      return;
    case Op::kSize:
    case Op::kPrefetch:
    case Op::kCheck: return;
    case Op::kIndex:
    case Op::kAddTo:
    case Op::kStore: return analyze_access(inst);
    case Op::kIf:
    case Op::kCheckpoint:
    case Op::kLoop: return analyze_regions(inst);
    case Op::kZeros:
    case Op::kMutable:
    case Op::kAllocate:
      if (!inst.result().type().is_dense() || (!all_uniform && !can_be_padded(inst, loop_)))
        refuse("it makes tensors of different sizes");
      if (!fits_in_lanes(inst.result().type())) refuse(kMovesRecords);
      return;
    case Op::kFreeze: variations_[inst.result()] = (*this)[inst.operands[0]]; return;
    case Op::kSegment:
      if (all_uniform) return;
      if (!is_uniform(inst.operands[0]) || inst.result().type().axes > 1)
        refuse("it takes matrices of different sizes");
      variations_[inst.result()] = kVarying;
      return;
    case Op::kRagged:
    case Op::kRebox:
    case Op::kZerosLike: return refuse("it makes a ragged tensor");
    case Op::kPrint: return refuse("it prints");
    case Op::kCall:
    case Op::kPack:
    case Op::kUnpack: return refuse("it calls a function that is recursive or too large to inline");
    case Op::kExternal:
    case Op::kBench:
    case Op::kSparsity:
    case Op::kMissing: return refuse("it calls C++");
    case Op::kContract: return refuse("it holds a matrix product");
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
    case Op::kLoadRows:
    case Op::kStoreRows:
    case Op::kAddRows:
    case Op::kMerge:
    case Op::kLoadLanes:
    case Op::kStoreLanes:
    case Op::kAddLanes: return refuse("it is not ready to be scheduled");
  }
}

}  // namespace ksc::cpu
