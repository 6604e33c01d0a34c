#include "ir/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/call_graph.h"
#include "ir/keywords.h"
#include "ir/ragged.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::ir {
namespace {

class Verifier {
 public:
  Verifier(const Module& module, const Function& function) : module_(module), function_(function) {}

  void verify_function() {
    require(function_.is_defined, "it has no body");
    require(types_of(function_.body.params) == function_.params, "its parameters differ from its signature");
    require(types_of(function_.body.yields) == function_.results, "its results differ from its signature");
    verify_region(function_.body, 0);
  }

 private:
  void require(bool condition, std::string_view fault) const {
    if (condition) return;
    const std::string_view where = current_ == nullptr ? "the body" : name_of(*current_);
    throw InternalError(fmt::format("invalid IR at `{}`: {}\n{}", where, fault, to_string(module_, function_)));
  }

  void define(ValueSpan values, int depth) {
    for (const Value value : values) {
      require(value.depth() == depth, "a value has the wrong depth");
      require(visible_.insert(value).second, "a value is defined twice");
    }
  }

  void use(Value value) const {
    require(value && (value.is_constant() || visible_.contains(value)), "a value is used where it is not defined");
  }

  void verify_region(const Region& region, int depth) {
    define(region.params, depth);
    for (const Inst* inst : region.insts) {
      current_ = inst;
      const auto extra = std::ssize(inst->operands) - info(inst->op).fewest_operands;
      require(extra == 0 || (extra > 0 && info(inst->op).takes_more), "it has the wrong number of operands");
      for_each_operand(*inst, [&](Value operand) { use(operand); });
      for (const Value ref : written_refs(*inst))
        require(!frozen_.contains(root_of(ref)), "a frozen reference is written");
      if (inst->op == Op::kFreeze && inst->operands[0].depth() == depth && !is_mutable(inst->operands[0]))
        frozen_.insert(inst->operands[0]);
      for (const Region& inner : inst->regions) verify_region(inner, depth + 1);
      current_ = inst;
      require(is_well_typed(*inst), "the types disagree");
      define(inst->results, depth);
    }
    for (const Value yield : region.yields) use(yield);
    for (const Value param : region.params) visible_.erase(param);
    for (const Inst* inst : region.insts) {
      for (const Value result : inst->results) visible_.erase(result);
    }
  }

  static bool is_well_typed_scalar(const Inst& inst, const std::vector<Type>& in) {
    if (std::ssize(in) != info(inst.prim).arity || inst.results.size() != 1) return false;
    if (inst.is(Prim::kSelect)) return in[0].is(Scalar::kBool) && in[1] == in[2] && in[1] == inst.result().type();
    if (inst.is(Prim::kPowInt) || inst.is(Prim::kPolygamma)) return in[0].is(Scalar::kFloat) && in[1].is(Scalar::kInt);
    return in.size() < 2 || inst.is(Prim::kFirstLane) || (in[0] == in[1] && !in[0].is_tensor());
  }

  static bool is_well_typed_loop(const Inst& loop) {
    const LoopForm& form = *loop.loop;
    const std::size_t carried = loop.carried_count();
    if (loop.count().type() != kInt || loop.body().params.size() != 1 + carried) return false;
    if (loop.results.size() != carried + form.outputs.size() || form.invariant_axes.size() != carried) return false;
    if (loop.body().yields.size() != loop.results.size() + (form.is_conditional ? 1 : 0)) return false;
    if (form.is_conditional && !form.outputs.empty()) return false;
    const std::vector<Type> state = types_of(loop.initial());
    if (state != types_of(loop.carried()) || state != types_of(loop.next())) return false;
    if (state != types_of(ValueSpan(loop.results).first(carried))) return false;
    if (const Region* combiner = loop.combiner()) {
      std::vector<Type> pair = state;
      pair.insert(pair.end(), state.begin(), state.end());
      if (types_of(combiner->params) != pair || types_of(combiner->yields) != state) return false;
    }
    for (std::size_t k = 0; k < form.outputs.size(); ++k) {
      const Type yield = loop.output_yields()[k].type();
      const Type result = loop.output_results()[k].type();
      const Output& output = form.outputs[k];
      const bool fits = output.combine == Combine::kStack ? result == yield.stacked(!output.row_sizes.empty()) &&
                                                                result.rank() == 1 + std::ssize(output.row_sizes)
                                                          : !yield.is_tensor() && result == yield;
      if (!fits) return false;
    }
    return true;
  }

  bool is_well_typed(const Inst& inst) const {
    const std::vector<Type> in = types_of(inst.operands);
    const std::vector<Type> out = types_of(inst.results);
    const auto all_are = [&](Type type) { return std::ranges::count(in, type) == std::ssize(in); };
    const auto yields_results = [&](const Region& region) { return types_of(region.yields) == out; };
    switch (inst.op) {
      case Op::kScalar: return is_well_typed_scalar(inst, in);
      case Op::kSize: return inst.axis < in[0].rank() && out[0] == kInt;
      case Op::kIndex:
        return in[0].is_tensor() && in[1] == kInt && out[0] == in[0].row().loaded() && (!in[0].is_ref || out[0].is_ref);
      case Op::kLiteral: return all_are(out[0].row());
      case Op::kRebox: return in[0].converts_to(out[0]);
      case Op::kStopGradient: return in == out;
      case Op::kSet: {
        Type slot = in[0];
        for (std::size_t k = 2; k < in.size(); ++k) slot = slot.row();
        return !in[0].is_ref && out[0] == in[0] && in[1] == slot &&
               std::count(in.begin() + 2, in.end(), kInt) + 2 == std::ssize(in);
      }
      case Op::kSparsity: return all_are(kRecord.stacked(true)) && out == std::vector(2, kInt.stacked(true));
      case Op::kIf:
        return all_are(kBool) && inst.regions.size() == 2 && std::ranges::all_of(inst.regions, yields_results);
      case Op::kLoop: return is_well_typed_loop(inst);
      case Op::kKernel:
      case Op::kCheckpoint: return yields_results(inst.body());
      case Op::kCall: return in == module_[inst.callee].params && out == module_[inst.callee].results;
      case Op::kForward:
      case Op::kReverse:
        return std::ranges::mismatch(module_[inst.callee].params, in).in1 == module_[inst.callee].params.end();
      case Op::kCheck: return in[0].is(Scalar::kBool);
      case Op::kPrint: return in.size() == 1 && !in[0].is_tensor();
      case Op::kZeros:
      case Op::kMutable:
      case Op::kAllocate: return all_are(kInt) && out[0].is_ref && out[0].rank() == std::ssize(in);
      case Op::kThaw:
      case Op::kZerosLike: return out[0] == in[0].as_ref();
      case Op::kAddTo:
      case Op::kStore: {
        const Type row = in[0].row().as_ref(false);
        return in[0].is_ref && in[0].rank() == 1 && in[1] == kInt &&
               in[2] == (inst.op == Op::kStore ? row.loaded() : row);
      }
      case Op::kFreeze: return in[0].is_ref && out[0] == in[0].as_ref(false);
      case Op::kPack: return out[0] == kRecord;
      case Op::kUnpack: return all_are(kRecord);
      case Op::kLoadLanes:
      case Op::kStoreLanes:
      case Op::kAddLanes: return in[0].is_dense() && in[1].is(Scalar::kBool) && in[2].is(Scalar::kInt) && in[3] == kInt;
      case Op::kLoadRows:
      case Op::kStoreRows:
      case Op::kAddRows: {
        const bool loads = inst.op == Op::kLoadRows;
        return in[0].is_dense() && in[1].is(Scalar::kBool) && in[5].rank() == 2 && (in[0].is_ref || loads) &&
               in[5].is_ref == loads;
      }
      case Op::kSegment:
        return in[0].axes > 0 && in[0].is_dense() && out[0].is_dense() && out[0].is_ref == in[0].is_ref &&
               std::ssize(in) == 3 + out[0].axes;
      case Op::kRagged: return has_flat_form(out[0]) && in == flat_parts(out[0]);
      case Op::kClear: return in[0].is_ref;
      case Op::kStage: return in[0].axes == 1 && out[0] == in[0] && std::ranges::count(in, kInt) == 3;
      case Op::kUnstage: return in[0].is_ref && in[0] == in[1] && in[2] == kInt && in[3] == kInt;
      case Op::kPrefetch: return in[0].is_tensor() && in[0].is_dense() && in[1] == kInt;
      case Op::kMerge: return in[0] == in[1].as_ref();
      case Op::kContract: {
        const auto is_matrix = [](Type type) { return type.is_dense() && type.holds_floats(); };
        return in[0].is_ref && !in[0].is_narrow() && in[1].scalar == in[2].scalar &&
               std::all_of(in.begin(), in.begin() + 3, is_matrix) && in.size() % 4 == 2 &&
               std::ranges::count(in, kInt) + 3 == std::ssize(in);
      }
      case Op::kBarrier:
      case Op::kExternal:
      case Op::kBench:
      case Op::kMissing: return true;
    }
    return false;
  }

  const Module& module_;
  const Function& function_;
  const Inst* current_ = nullptr;
  ValueSet visible_;
  ValueSet frozen_;
};

}  // namespace

void verify(const Module& module) {
  const CallGraph graph(module);
  for (const FunctionId function : graph.functions()) Verifier(module, module[function]).verify_function();
}

}  // namespace ksc::ir
