// A function for the CPU: its vectors, threads and arenas.
#include <algorithm>

#include "analysis/ranges.h"
#include "codegen/body.h"
#include "codegen/contractions.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::codegen {
namespace {

using namespace ir;

// Whether C++ is to know it as a constant, as it must to size an array on the stack.
bool is_constexpr(Value value) { return value.type() == kInt && analysis::static_size(value) < kSizeLimit; }

int count_instructions(const Region& region) {
  int count = 0;
  walk(region, [&](const Inst&) { ++count; });
  return count;
}

class CpuEmitter final : public BodyEmitter {
 public:
  CpuEmitter(Context& shared, FunctionId function_id, Code& lines)
      : BodyEmitter(shared, function_id, lines),
        users_(find_users(function)),
        is_large_(count_instructions(function.body) >= tuning.emission.large_function) {}

 private:
  void emit(const Region& region) override {
    const std::string outer = std::exchange(arena_, "");
    if (context.options.counts_operations) {
      const auto works = [](const Inst* inst) {
        return inst->op != Op::kSize && inst->op != Op::kFreeze && inst->op != Op::kCheck;
      };
      code.line("counters.operations += {};", std::ranges::count_if(region.insts, works));
    }
    BodyEmitter::emit(region);
    arena_ = outer;
  }

  // Scalars.

  // A vector product that only one sum uses. Clang would not fuse it unasked.
  const Inst* fused_product(const Inst& sum, std::size_t position) const {
    const Inst* product = sum.operands[position].def();
    const bool is_product = product != nullptr && (product->is(Prim::kMul) || product->is(Prim::kGuardedMul));
    const bool fuses = is_product && sum.is(Prim::kAdd) && sum.result().type() == kFloat.as_varying() &&
                       !context.module.arithmetic.strict;
    return fuses && users_.at(product->result()).size() == 1 && product->result().depth() == sum.result().depth()
               ? product
               : nullptr;
  }

  std::string multiply_add(const Inst& product, const std::string& addend) {
    return fmt::format("{}({}, {})", product.is(Prim::kMul) ? "fma" : "guarded_fma", join(names(product.operands)),
                       addend);
  }

  void emit_scalar(const Inst& inst) override {
    for (std::size_t k = inst.is(Prim::kAdd) ? 2 : 0; k-- > 0;) {
      if (const Inst* product = fused_product(inst, k))
        return let(inst.result(), multiply_add(*product, name(inst.operands[1 - k])));
    }
    const std::string expression = scalar_expression(context, inst, [&](Value value) { return name(value); });
    if (!is_constexpr(inst.result())) return let(inst.result(), expression);
    code.line("constexpr Int {} = {};", define(inst.result()), expression);
  }

  // Tensors.

  void emit_storage(const Inst& inst, const std::string& sizes) override {
    const Value ref = inst.result();
    if (inst.space == Space::kHeap) {
      BodyEmitter::emit_storage(inst, sizes);
    } else if (inst.space == Space::kLocal) {
      const std::string buffer = fresh_name();
      code.line("alignas({}) {} {}[{}];", context.graph.is_recursive(id) ? "16" : "kAlignment",
                context.owner_type(ref.type().element()), buffer, join(names(inst.operands), " * "));
      let(ref, fmt::format("{{{}, nullptr, {}}}", buffer, sizes));
    } else {
      if (arena_.empty()) code.line("ArenaScope {};", arena_ = fresh_name());
      let(ref,
          fmt::format("allocate<{}>({}, {}, {})", context.tensor_arguments(ref.type()), arena_, sizes, where(inst)));
    }
  }

  void emit_lanes(const Inst& inst) {
    // The elements of a row that is looked up share its offsets, which are then taken out of their register once.
    const Inst* sum = inst.operands[2].type().is_varying ? ir::def_if(inst.operands[2], ir::Prim::kAdd) : nullptr;
    const Inst* shift = sum != nullptr ? ir::def_if(sum->operands[1], ir::Prim::kBroadcast) : nullptr;
    const bool is_shifted = shift != nullptr && shift->operands[0].is_constant();
    const Value offset = is_shifted ? sum->operands[0] : inst.operands[2];
    const Value stride = inst.operands[3];
    const bool is_scattered = offset.type().is_varying;
    const bool is_strided = !is_scattered && !stride.is_integer(1) && !stride.is_integer(-1);
    Strings arguments = {name(inst.operands[0]) + ".data"};
    if (is_shifted || !is_scattered) arguments[0] += " + " + name(is_shifted ? shift->operands[0] : offset);
    if (streams_ && stride.is_integer(1) && inst.operands[1].is_constant())
      code.line("prefetch_after({});", arguments[0]);
    if (is_scattered || is_strided) arguments.push_back(name(is_scattered ? offset : stride));
    if (inst.op != Op::kLoadLanes) arguments.push_back(name(inst.operands[4]));
    arguments.push_back(inst.operands[1].is_constant() ? "AllLanes()" : name(inst.operands[1]));
    const std::string_view manner = is_strided ? "_strided" : stride.is_integer(-1) ? "_reversed" : "";
    if (inst.op == Op::kLoadLanes)
      return let(inst.result(), fmt::format("{}({})", is_scattered ? "gather" : fmt::format("load{}<kWidth>", manner),
                                            join(arguments)));
    const bool adds = inst.op == Op::kAddLanes;
    code.line("{}{}({});",
              is_scattered ? adds ? "scatter_add" : "scatter"
              : adds       ? "add_lanes"
                           : "store",
              manner, join(arguments));
  }

  void emit_move_rows(const Inst& inst) {
    context.include("detail/staging");
    const Strings x = names(inst.operands);
    const std::string_view how = inst.op == Op::kLoadRows ? "kLoad" : inst.op == Op::kStoreRows ? "kStore" : "kAdd";
    if (inst.operands[2].type().is_varying) {
      return code.line("move_ragged_rows<Move::{0}, {3}>({1}.data, {1}.count(), {2}, {4}, {5}, {6});", how, x[0], x[2],
                       x[3], x[4], x[5], x[6]);
    }
    const bool is_whole = inst.operands[1].is_constant();
    if (inst.operands[0].type().scalar == Scalar::kFloat) {
      const std::string number = context.owner_type(kFloat);
      context.prebuild("detail/staging", fmt::format("void move_rows<Move::{0}>({1}*, Int, Int, {1}*, Int, {2})", how,
                                                     number, is_whole ? "AllLanes" : "mask<kLanes<" + number + ">>"));
    }
    code.line("move_rows<Move::{0}>({1}.data + {2}, {3}, {4}, {5}.data + {6}, {5}.size[1], {7});", how, x[0], x[2],
              x[3], x[4], x[5], x[6], is_whole ? "AllLanes()" : x[1]);
  }

  // The error is that of the first lane to fail.
  void emit_check_of_lanes(const Inst& check) {
    const std::string failing = "!" + name(check.operands[0]);
    Strings details;
    for (const Value detail : ValueSpan(check.operands).subspan(1))
      details.push_back(fmt::format("first_lane_of({}, {})", name(detail), failing));
    code.line("if (any({})) {};", failing, failure(check, std::move(details)));
  }

  // Loops.

  // A long sum of vectors is kept in levels, as a vector of doubles would halve its speed.
  bool has_levels(const Inst& loop, std::size_t output) const {
    return drifts(loop, output) && loop.output_results()[output].type().is_varying;
  }

  std::string start_reduction(const Inst& loop, std::size_t output) override {
    if (!has_levels(loop, output)) return BodyEmitter::start_reduction(loop, output);
    const std::string total = fresh_name();
    code.line("Total<Floats> {};", total);
    return total;
  }

  void continue_reduction(const Inst& loop, std::size_t output, const std::string& total) override {
    const Value term = loop.output_yields()[output];
    const std::string running = has_levels(loop, output) ? total + ".low" : total;
    const Inst* product = term.def();
    const bool fuses = product != nullptr && (product->is(Prim::kMul) || product->is(Prim::kGuardedMul)) &&
                       term.type() == kFloat.as_varying() && !context.module.arithmetic.strict;
    if (fuses && loop.loop->outputs[output].combine == Combine::kSum) {
      code.line("{} = {};", running, multiply_add(*product, running));
    } else {
      BodyEmitter::continue_reduction(loop, output, running);
    }
    if (has_levels(loop, output)) code.line("{}.carry({});", total, name(loop.index()));
  }

  void finish_reduction(const Inst& loop, std::size_t output, const std::string& total) override {
    if (!has_levels(loop, output)) return BodyEmitter::finish_reduction(loop, output, total);
    let(loop.output_results()[output], fmt::format("{}.sum({})", total, name(loop.count())));
  }

  // Loops of a constant length are left, since their small tensors may live in registers.
  bool is_set_apart(const Inst& loop) const {
    const auto may_be_long = [](const Inst& inst) { return inst.loop && !inst.count().is_constant(); };
    return is_large_ && may_be_long(loop) && contains(loop.body(), may_be_long) &&
           count_instructions(loop.body()) >= tuning.emission.large_nest;
  }

  bool rematerialize(Value value) override {
    if (!is_constexpr(value) && def_if(value, Prim::kBroadcast) == nullptr) return false;
    emit_scalar(*value.def());
    return true;
  }

  void emit_whole_loop(const Inst& loop) {
    const auto emit_here = [&] { loop.is_at(Level::kThreads) ? emit_threaded(loop) : emit_loop(loop); };
    is_set_apart(loop) ? emit_apart(loop.results, context.graph.is_recursive(id), emit_here) : emit_here();
  }

  void open_loop(const Inst& loop) override {
    if (loop.count().is_constant() && loop.count().as_integer() <= tuning.emission.longest_unrolled &&
        !contains_op(loop.body(), Op::kLoop)) {
      code.line("#pragma GCC unroll {}", tuning.emission.longest_unrolled);
    }
    BodyEmitter::open_loop(loop);
  }

  void emit_threaded(const Inst& loop) {
    context.include("detail/threads");
    const auto has_inner_loops = [](const Inst& inner) { return inner.loop && contains_op(inner.body(), Op::kLoop); };
    const bool is_nest = contains(loop.body(), has_inner_loops);
    if (contains_op(loop.body(), Op::kMerge)) {
      context.include("detail/turns");
      code.line("for_chunks_in_turn({}, [=](const Int {}, const Turn& turn) {{", name(loop.count()),
                define(loop.index()));
    } else {
      code.line("for_chunks({}, {}, [=](const Int {}) {{", name(loop.count()), is_nest, define(loop.index()));
    }
    streams_ = !is_nest;
    emit(loop.body());
    streams_ = false;
    code.add("});");
  }

  void emit(const Inst& inst) override {
    if (inst.op == Op::kLoadLanes || inst.op == Op::kStoreLanes || inst.op == Op::kAddLanes) return emit_lanes(inst);
    if (inst.op == Op::kCheck && inst.operands[0].type().is_varying) return emit_check_of_lanes(inst);
    if (inst.op == Op::kLoadRows || inst.op == Op::kStoreRows || inst.op == Op::kAddRows) return emit_move_rows(inst);
    if (inst.op == Op::kPrefetch)
      return code.line("prefetch({}.data, {});", name(inst.operands[0]), name(inst.operands[1]));
    if (inst.op == Op::kMerge) return code.line("turn.merge({});", join(names(inst.operands)));
    if (inst.op == Op::kContract) return emit_contraction(*this, inst);
    if (inst.op == Op::kLoop) return emit_whole_loop(inst);
    BodyEmitter::emit(inst);
  }

  const Users users_;
  const bool is_large_;
  std::string arena_;     // The current region's arena scope, once it has one.
  bool streams_ = false;  // In a flat loop that may be long.
};

}  // namespace

void emit_cpu_function(Context& context, FunctionId id, const std::vector<Type>& declared_results, Code& declarations,
                       Code& definitions) {
  CpuEmitter(context, id, definitions).emit_function(declared_results, declarations);
}

}  // namespace ksc::codegen
