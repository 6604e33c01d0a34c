// One kKernel as one __global__ function. See Note [Kernels] in gpu/kernel.h.
#include "codegen/cuda/kernel.h"

#include <algorithm>
#include <utility>

#include "codegen/public_types.h"
#include "codegen/statements.h"
#include "ir/leaves.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::codegen {
namespace {

using namespace ir;
using gpu::Kernel;

class KernelEmitter final : public Statements {
 public:
  KernelEmitter(Context& shared, Code& lines, const Inst& inst, const gpu::Kernel& kernel)
      : Statements(shared, lines), inst_(inst), kernel_(kernel) {}

  void emit_function(const std::string& function, const Values& captured) {
    code.add("");
    const std::string head = fmt::format("KS_GLOBAL {}({})", function, join(parameters(captured)));
    context.include_for_kernels("temporaries");
    if (kernel_.is_binned) context.include_for_kernels("bins");
    context.kernel_declarations.line("{};", head);
    code.line("{} {{", head);
    code.add("if (is_cancelled(plan.watch)) return;");
    code.line("Team<{}> team(plan);", kernel_.has_teams());
    for (const Value ref : kernel_.reduced) {
      const std::string copies = name(ref);
      code.line("const auto {} = {}.row(team.number() % {}.size[0]);", define(ref), copies, copies);
    }
    for (const Kernel::Room& room : kernel_.rooms) {
      if (room.space != Space::kLocal) continue;
      code.line("{} {}[{}][{}];", element_type(room.first_tenant), places_[room.first_tenant] = fresh_name(),
                room.buffers, std::max(*room.elements.as_constant(), 1.0));
    }
    if (kernel_.grid.empty()) code.add("team.for_grid([&](Int, Unpacked) KS_INLINE_LAMBDA {");
    Statements::emit(inst_.body());
    if (kernel_.grid.empty()) code.add("});");
    code.add("}");
  }

  // For each check, the host's call that throws its error.
  const Strings& failures() const { return failures_; }

 private:
  // Whether several threads are running this code in step.
  bool is_in_step() const { return kernel_.has_teams() && !is_alone_; }
  std::string element_type(Value tensor) { return context.owner_type(tensor.type().element().as_ref(false)); }

  Strings parameters(const Values& captured) {
    Strings all = {"const Plan plan"};
    for (const Value value : captured) {
      const bool is_reduced = std::ranges::count(kernel_.reduced, value) > 0;
      const std::string type = is_reduced
                                   ? fmt::format("Span<{}, {}>", element_of_copies(kernel_), value.type().axes + 1)
                                   : context.borrower_type(value.type());
      all.push_back(fmt::format("const {} {}", type, define(value)));
    }
    const auto add_place = [&](Value tensor) { all.push_back("const Place " + (places_[tensor] = fresh_name())); };
    for (const Kernel::Room& room : kernel_.rooms) {
      if (room.space != Space::kLocal) add_place(room.first_tenant);
    }
    for (const Inst* merge : kernel_.merges) add_place(merge->operands[1]);
    return all;
  }

  // Memory.

  // The kernel's own tensor, or the one that it was given, of which this is a row.
  Value base_of(Value view) const {
    while (rows_.contains(view)) view = view.def()->operands[0];
    return view;
  }

  bool is_in_registers(Value ref) const {
    const Kernel::Room* room = kernel_.room_of(base_of(ref));
    return room != nullptr && room->space == Space::kLocal;
  }

  std::string_view workers_for(Value tensor) const {
    return is_in_step() && !is_in_registers(tensor) ? "team" : "Alone()";
  }

  const std::string& place_of(Value tensor) const { return places_.at(kernel_.room_of(tensor)->first_tenant); }

  std::string storage(Value tensor, const std::string& sizes, const std::string& buffer) {
    const Space space = kernel_.room_of(tensor)->space;
    if (space == Space::kLocal) return fmt::format("make_span({}[{}], {})", place_of(tensor), buffer, sizes);
    if (space == Space::kSliced)
      return fmt::format("team.slice<{}>({}, {})", element_type(tensor), place_of(tensor), sizes);
    return fmt::format("team.of_{}<{}>({}, {}, {})", space == Space::kPerTeam ? "team" : "thread", element_type(tensor),
                       place_of(tensor), sizes, buffer);
  }

  void emit_allocation(const Inst& inst) {
    const Value ref = inst.result();
    const std::string sizes = join(names(inst.operands));
    code.line("const auto {} = {};", define(ref),
              storage(ref, kernel_.is_sliced(ref) ? sizes : "{" + sizes + "}", "0"));
    if (inst.op == Op::kZeros) code.line("clear({}, {});", workers_for(ref), name(ref));
  }

  void emit_stage(const Inst& inst) {
    const Value staged = inst.result();
    const std::string function =
        kernel_.is_sliced(staged) ? "stage_slice" : fmt::format("stage<{}>", !inst.has(kOverwrites));
    const Strings run = names(ValueSpan(inst.operands).first(kernel_.is_sliced(staged) ? 4 : 3));
    code.line("const auto {} = {}(team, {}, {});", define(staged), function, place_of(staged), join(run));
  }

  std::string element(const Inst& access) override {
    const std::string row = name(access.operands[0]);
    const std::string index = name(access.operands[1]);
    const auto stream = kernel_.stream_of_access.find(&access);
    const bool loads = access.op == Op::kIndex;
    if (stream == kernel_.stream_of_access.end()) {
      const bool is_unchanging = kernel_.unchanging.contains(base_of(access.operands[0]));
      return loads ? fmt::format("load{}({}[{}])", is_unchanging ? "_unchanging" : "", row, index)
                   : fmt::format("{}[{}]", row, index);
    }
    const std::string held = kernel_.has_teams()
                                 ? fmt::format("{}[lane]", streams_[stream->second])
                                 : fmt::format("{}.at(lane, {}, {})", streams_[stream->second], row, index);
    return loads ? "load(" + held + ")" : held;
  }

  // The type is left to C++, since the copies of a reduced accumulator have other elements.
  void emit_row(const Inst& inst) {
    rows_.insert(inst.result());
    const std::string row = row_of(inst);
    code.line("const auto {} = {};", define(inst.result()), row);
  }

  void emit_write(const Inst& inst) {
    const Value ref = inst.operands[0];
    const std::string_view guard = is_in_step() && !is_in_registers(ref) ? "if (team.leads()) " : "";
    const std::string value = name(inst.operands[2]);
    if (inst.op == Op::kStore) return code.line("{}store({}, {});", guard, element(inst), value);
    code.line("{}add_{}({}, {});", guard, inst.has(kAtomic) ? "atomically" : "alone", element(inst), value);
  }

  // In a kernel, each product is of one row and one column.
  void emit_product_element(const Inst& inst) {
    context.include_for_kernels("matrix");
    Contraction contraction = Contraction::of(inst.operands);
    code.line("add_product_at(0, 0, {}, {}, {}, {}, {});",
              join(matrices(*this, contraction, [&](Value tensor) { return name(tensor); })),
              name(contraction.terms().count), inst.has(kNegated) ? -1 : 1, inst.has(kGuarded), inst.has(kGuardsRight));
  }

  // The next iteration will make its tensors where this one did, so the state moves out of their way.
  Strings next_state(const Inst& loop) override {
    Strings next = names(loop.next());
    for (std::size_t k = 0; k < next.size(); ++k) {
      const Value carried = loop.carried()[k];
      if (kernel_.room_of(carried) == nullptr) continue;
      const std::string kept = fresh_name();
      code.line("const auto {} = {};", kept, storage(carried, next[k] + ".size", name(loop.index()) + " % 2"));
      code.line("copy({}, {}, {});", workers_for(carried), kept, next[k]);
      next[k] = kept;
    }
    return next;
  }

  // Reductions.

  std::string start_reduction(const Inst& loop, std::size_t output) override {
    const Combine combine = loop.loop->outputs[output].combine;
    const std::string type = fmt::format("{}<{}>",
                                         combine == Combine::kSum   ? "Sum"
                                         : combine == Combine::kMax ? "Largest"
                                                                    : "Least",
                                         context.owner_type(loop.output_results()[output].type()));
    const auto drifts_in = [&](const Inst* axis) { return drifts(*axis, output); };
    const bool is_long = loop.is_at(Level::kGrid) ? std::ranges::any_of(kernel_.grid, drifts_in) : drifts(loop, output);
    const std::string total = fresh_name();
    code.line("{} {};", is_long ? "LongSum" : type, total);
    if (is_long) long_sums_.push_back(total);
    return total;
  }

  // For the long sums of the loop that is about to start, what to do between its runs.
  std::string carry() {
    const Strings sums = std::exchange(long_sums_, {});
    return sums.empty() ? "Nothing()" : fmt::format("[&] {{ carry_if(true, {}); }}", join(sums));
  }

  void open_loop(const Inst& loop) override {
    if (long_sums_.empty()) return Statements::open_loop(loop);
    const std::string run = fresh_name();
    const std::string count = name(loop.count());
    code.line(
        "for (Int {0} = 0; {0} < {1}; {0} += kRun, carry_if({0} < {1}, {2})) "
        "for (Int {3} = {0}; {3} < min({1}, {0} + kRun); ++{3}) {{",
        run, count, join(std::exchange(long_sums_, {})), define(loop.index()));
  }

  Strings start_reductions(const Inst& loop) {
    Strings totals;
    while (totals.size() < loop.results.size()) totals.push_back(start_reduction(loop, totals.size()));
    return totals;
  }

  void continue_reduction(const Inst& loop, std::size_t output, const std::string& total) override {
    code.line("{}.include({});", total, name(loop.output_yields()[output]));
  }

  void finish_reduction(const Inst& loop, std::size_t output, const std::string& total) override {
    let(loop.output_results()[output], total + ".value()");
  }

  // Parallel loops.

  void emit_iteration(const Inst& loop, const Strings& totals) {
    Statements::emit(loop.body());
    for (std::size_t k = 0; k < totals.size(); ++k) continue_reduction(loop, k, totals[k]);
  }

  // Declares the streams of a team's loop, and gives how its packs are to be divided.
  std::string open_streams(const Inst& loop) {
    const std::vector<Kernel::Stream>& streams = kernel_.streams.at(&loop);
    streams_.clear();
    for (const auto& [run, reads, writes] : streams) {
      const std::string source =
          kernel_.is_sliced(run.row) ? name(run.row) : fmt::format("run_of({}, {})", name(run.row), name(run.offset));
      code.line("auto {} = stream_of<{}, {}>({});", streams_.emplace_back(fresh_name()), reads, writes, source);
    }
    if (std::ranges::any_of(streams, [&](const Kernel::Stream& stream) { return kernel_.is_sliced(stream.run.row); }))
      return fmt::format("team.share_of_slices<{}>({})", context.owner_type(kFloat), name(loop.count()));
    // What the whole grid reads stays in the cache, and may be out of line.
    Strings runs;
    for (std::size_t k = 0; k < streams.size(); ++k) {
      const auto& [run, reads, writes] = streams[k];
      const bool is_own =
          kernel_.grid.empty() || analysis::is_inside(run.row, *kernel_.grid.front()) || !run.offset.is_constant();
      if (writes || is_own) runs.insert(writes ? runs.begin() : runs.end(), streams_[k] + ".source");
    }
    return fmt::format("team.share_along({}, {})", name(loop.count()),
                       runs.empty() ? streams_.front() + ".source" : join(runs));
  }

  void emit_team_loop(const Inst& loop) {
    const std::size_t earlier_failures = failures_.size();
    const Strings totals = start_reductions(loop);
    Strings rest = {carry()};
    if (kernel_.streams.contains(&loop)) {
      const std::string share = open_streams(loop);
      code.line("team.for_packs({}, [&](const Int {}, const int lane) KS_INLINE_LAMBDA {{", share,
                define(loop.index()));
      rest.insert(rest.end(), streams_.begin(), streams_.end());
    } else {
      code.line("team.for_each({}, [&](const Int {}) KS_INLINE_LAMBDA {{", name(loop.count()), define(loop.index()));
    }
    is_alone_ = true;
    emit_iteration(loop, totals);
    is_alone_ = false;
    code.line("}}, {});", join(rest));
    if (failures_.size() > earlier_failures) code.add("if (team.has_failed()) return;");
    for (std::size_t k = 0; k < totals.size(); ++k) let(loop.results[k], "team.reduce(" + totals[k] + ")");
  }

  void emit_grid_indices() {
    std::string rest = "position";
    for (std::size_t axis = kernel_.grid.size(); axis-- > 1;) {
      const Inst& loop = *kernel_.grid[axis];
      const std::string outer = fresh_name();
      code.line("const Int {} = {} / {};", outer, rest, divisor(loop));
      let(loop.index(), fmt::format("{} - {} * {}", rest, outer, divisor(loop)));
      rest = outer;
    }
    alias(kernel_.grid.front()->index(), rest);
  }
  // An empty axis never runs, but the compiler would warn of it.
  std::string divisor(const Inst& axis) { return axis.count().is_integer(0) ? "1" : name(axis.count()); }

  void emit_grid(const Inst& outermost) {
    const Strings totals = start_reductions(outermost);
    const std::string between_runs = carry();
    const bool is_packed = kernel_.streams.contains(kernel_.grid.back());
    for (const auto& [run, reads, writes] :
         is_packed ? kernel_.streams.at(kernel_.grid.back()) : std::vector<Kernel::Stream>()) {
      code.line("GridStream<{}, {}, {}> {}({}.data);", element_type(run.row), reads, writes,
                streams_.emplace_back(fresh_name()), name(run.row));
    }
    code.add("const auto iteration = [&](const Int position, const auto lane) KS_INLINE_LAMBDA {");
    emit_grid_indices();
    for (std::size_t axis = 1; axis < kernel_.grid.size(); ++axis) {
      for (auto before = kernel_.grid[axis - 1]->body().insts.begin(); *before != kernel_.grid[axis]; ++before)
        emit(**before);
    }
    emit_iteration(*kernel_.grid.back(), totals);
    code.add("};");
    if (!is_packed) {
      code.line("team.for_grid(iteration, {});", between_runs);
    } else {
      code.line("team.for_packed_grid<kPackBytes / sizeof({})>(iteration, {}, {});", context.owner_type(kFloat),
                between_runs, join(streams_));
    }
    for (const Inst* merge : kernel_.merges)
      code.line("hand_in(team, {}, {});", places_.at(merge->operands[1]), name(gpu::unfrozen(merge->operands[1])));
    if (totals.empty()) return;
    for (std::size_t k = 0; k < totals.size(); ++k) code.line("team.publish({}, {});", k, totals[k]);
    code.add("if (!team.is_in_last_block()) return;");
    for (std::size_t k = 0; k < totals.size(); ++k)
      let(outermost.results[k], fmt::format("team.collect({}, {})", k, totals[k]));
    code.add("if (threadIdx.x != 0) return;");
    is_alone_ = true;
  }

  // Failures.

  std::size_t add_failure(std::string throwing) {
    failures_.push_back(std::move(throwing));
    return failures_.size() - 1;
  }

  void emit_check(const Inst& check) {
    const bool has_number = check.failure == Failure::kToInt;
    Strings arguments = names(check.operands);
    Strings received;
    while (received.size() + 1 < arguments.size())
      received.push_back(has_number ? "failure.number" : fmt::format("failure.integers[{}]", received.size()));
    const std::string condition = std::exchange(arguments[0], std::to_string(add_failure(failure(check, received))));
    code.line("if (!{}) return team.fail{}({});", condition, has_number ? "_with_number" : "", join(arguments));
  }

  std::string give_up(const Inst& inst, std::string_view message) {
    return fmt::format("return team.fail({});", add_failure(fmt::format("fail({}, {})", where(inst), quote(message))));
  }

  void emit_device_call(const Inst& inst) {
    const External& external = context.module.externals[static_cast<std::size_t>(inst.external)];
    context.include("cuda/detail/device/external");
    context.externals.insert(external.identifier);
    const std::string whole = fresh_name();
    const std::string call = fmt::format("ks::external::{}(x...)", external.identifier);
    Strings arguments = {whole, fmt::format("[](const auto&... x) -> decltype({0}) {{ return {0}; }}", call)};
    ValueSpan rest = inst.operands;
    const bool has_parts = external.argument.is_plain_tuple();
    for (const types::Type part : has_parts ? external.argument.parts() : std::span(&external.argument, 1)) {
      arguments.push_back(public_value(context, part, Role::kParameter, names(rest.first(leaf_count(part)))));
      rest = rest.subspan(leaf_count(part));
    }
    code.line("{} {}{{}};", public_type(context, external.result, Role::kResult), whole);
    code.line("if (!try_external({})) {}", join(arguments), give_up(inst, "`" + external.name + "` has no body"));
    for (std::size_t k = 0; const std::string& leaf : public_leaves(external.result, whole)) {
      const Value result = inst.results[k++];
      let(result, from_public(context, result.type(), Role::kResult, leaf));
    }
  }

  void emit(const Inst& inst) override {
    switch (inst.op) {
      case Op::kScalar: return emit_scalar(inst);
      case Op::kSize: return emit_size(inst);
      case Op::kIndex: return inst.result().type().is_tensor() ? emit_row(inst) : emit_index(inst);
      case Op::kIf:
      case Op::kCheckpoint: return emit_regions(inst);
      case Op::kLoop:
        return inst.is_at(Level::kGrid)   ? emit_grid(inst)
               : inst.is_at(Level::kTeam) ? emit_team_loop(inst)
                                          : emit_loop(inst);
      case Op::kCheck: return emit_check(inst);
      case Op::kExternal: return emit_device_call(inst);
      case Op::kMissing:
        for (const Value result : inst.results) own(result, "{}");
        return code.add(give_up(inst, inst.text.as_string()));
      case Op::kZeros:
      case Op::kMutable:
      case Op::kAllocate: return emit_allocation(inst);
      case Op::kAddTo:
      case Op::kStore: return emit_write(inst);
      case Op::kContract: return emit_product_element(inst);
      case Op::kBarrier: return code.add("team.sync();");
      case Op::kStage: return emit_stage(inst);
      case Op::kUnstage: return code.line("unstage(team, {});", join(names(inst.operands)));
      case Op::kMerge: return;  // It has gone with the grid, before any threads left.
      case Op::kFreeze: return alias(inst.result(), name(inst.operands[0]));
      case Op::kSegment: return emit_row(inst);
      case Op::kRagged:
      case Op::kLiteral:
      case Op::kRebox:
      case Op::kStopGradient:
      case Op::kSet:
      case Op::kThaw:
      case Op::kSparsity:
      case Op::kCall:
      case Op::kForward:
      case Op::kReverse:
      case Op::kBench:
      case Op::kPrint:
      case Op::kZerosLike:
      case Op::kPack:
      case Op::kUnpack:
      case Op::kKernel:
      case Op::kPrefetch:
      case Op::kLoadRows:
      case Op::kStoreRows:
      case Op::kAddRows:
      case Op::kClear:
      case Op::kLoadLanes:
      case Op::kStoreLanes:
      case Op::kAddLanes: throw InternalError("a kernel holds an operation that only the host can run");
    }
  }

  const Inst& inst_;
  const gpu::Kernel& kernel_;
  ValueMap<std::string> places_;  // Of the temporaries: an array or a Place.
  ValueSet rows_;
  Strings streams_;
  Strings long_sums_;
  Strings failures_;
  bool is_alone_ = false;  // Inside a team's loop, or after the grid.
};

}  // namespace

std::string_view element_of_copies(const gpu::Kernel& kernel) { return kernel.is_binned ? "Bins" : "double"; }

Strings matrices(Variables& variables, const Contraction& contraction,
                 const std::function<std::string(Value)>& span_of) {
  const auto axes = std::span(contraction.axes).last(3);
  const auto matrix = [&](Contraction::Operand k, std::size_t down, std::size_t across) {
    const Values layout = {contraction.offsets[k], axes[down].strides[k], axes[across].strides[k]};
    return fmt::format("Matrix({}, {})", span_of(contraction.tensors[k]), join(variables.names(layout)));
  };
  return {matrix(Contraction::kTotal, 0, 1), matrix(Contraction::kLeft, 0, 2), matrix(Contraction::kRight, 2, 1)};
}

KernelFunction emit_kernel(Context& context, const Inst& inst, const gpu::Kernel& kernel, const std::string& name) {
  const Values captured = free_values(inst);
  KernelEmitter emitter(context, context.kernels, inst, kernel);
  emitter.emit_function(name, captured);
  if (emitter.failures().empty()) return {captured};
  Code& code = context.reports;
  code.line("inline void {}_report(const Failure& failure) {{", name);
  for (std::size_t k = 0; const std::string& throwing : emitter.failures())
    code.line("if (failure.check == {}) {};", k++, throwing);
  code.add("}");
  return {captured, true};
}

}  // namespace ksc::codegen
