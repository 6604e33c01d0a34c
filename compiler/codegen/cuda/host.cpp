// A function of the host that launches kernels.
#include <algorithm>
#include <utility>

#include "codegen/body.h"
#include "codegen/contractions.h"
#include "codegen/cuda/kernel.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::codegen {
namespace {

using namespace ir;

class HostEmitter final : public BodyEmitter {
 public:
  using BodyEmitter::BodyEmitter;

 private:
  std::string element(const Inst& access) override {
    return fmt::format("{}.{}()[{}]", name(access.operands[0]), access.op == Op::kIndex ? "read" : "write",
                       name(access.operands[1]));
  }

  std::string evaluate(const analysis::Bound& bound) {
    Strings terms;
    for (const analysis::Bound::Term& term : bound.terms) {
      Strings factors;
      if (term.factor != 1 || term.atoms.empty()) factors.push_back(fmt::format("{:.1f}", term.factor));
      for (const auto& [value, divisor, axis] : term.atoms) {
        const std::string part = value.type().is_tensor() ? fmt::format(".size[{}]", axis) : "";
        factors.push_back(fmt::format("magnitude({}{})", name(value), part));
      }
      terms.push_back(join(factors, " * "));
    }
    return terms.empty() ? "0.0" : join(terms, " + ");
  }

  std::string on_device(Value value) {
    if (!value.type().is_tensor()) return name(value);
    return name(value) + (value.type().is_ref ? ".for_writing()" : ".for_reading()");
  }

  void declare_launch(const Inst& inst, const gpu::Kernel& kernel) {
    Strings counts;
    for (const Inst* axis : kernel.grid) counts.push_back(name(axis->count()));
    code.line("const Int grid[] = {{{}}};", counts.empty() ? "1" : join(counts));
    code.line("Launch launch(grid, {});", where(inst));
    if (!kernel.grid.empty() && !kernel.grid.front()->results.empty())
      code.line("launch.reduces({});", kernel.grid.front()->results.size());
    constexpr std::string_view kWalks[] = {"Rows", "Columns", "Neither"};
    std::set<std::string> shares;
    for (const auto& [trips, is_packed] : kernel.shares)
      shares.insert(join(
          {evaluate(trips), is_packed ? fmt::format("device::kPackLength<{}>", context.owner_type(kFloat)) : "1"}));
    for (const std::string& share : shares)
      code.line("launch.shares({}, Walk::k{});", share, kWalks[static_cast<int>(kernel.walk)]);
    if (kernel.exchanges) code.add("launch.exchanges();");
    if (inst.has(kInterleaved)) code.add("launch.interleaves();");
    if (inst.has(kLoneThreads)) code.add("launch.has_lone_threads();");
    if (inst.has(kLoneTeam)) code.add("launch.has_lone_team();");
    if (!kernel.merges.empty())
      code.line("launch.keeps_totals({});", kernel.is_light ? tuning.kernels.iterations_per_total : 1);
    if (kernel.grid.empty() || !kernel.streams.contains(kernel.grid.back())) return;
    Strings streams;
    for (const gpu::Kernel::Stream& stream : kernel.streams.at(kernel.grid.back()))
      streams.push_back(on_device(stream.run.row));
    code.line("launch.streams(grid, {});", join(streams));
  }

  std::string declare_room(std::string_view owner, const gpu::Kernel::Room& room) {
    const std::string variable = fresh_name();
    code.line("Room {}{{Room::k{}, {}, kStoredBytes<{}>, {}, {}}};", variable, owner, evaluate(room.elements),
              context.owner_type({room.first_tenant.type().scalar}), room.buffers, room.is_staged);
    code.line("launch.needs({});", variable);
    return variable;
  }

  void emit_launch(const Inst& inst) {
    const gpu::Kernel kernel(gpu::Site(inst, depth_));
    const std::string kernel_name = fmt::format("{}_{}", context.name_of(id), kernel_count_++);
    const KernelFunction written = emit_kernel(context, inst, kernel, kernel_name);
    if (!kernel.reduced.empty() || !kernel.merges.empty()) context.include("cuda/detail/copies");
    code.add("{");
    declare_launch(inst, kernel);
    if (written.has_checks) code.line("launch.checks(kernels::{}_report);", kernel_name);

    Strings arguments = {fmt::format("KS_KERNEL(kernels, {})", kernel_name)};
    Strings afterwards;
    for (const Value value : written.captured) {
      if (std::ranges::count(kernel.reduced, value) == 0) {
        arguments.push_back(on_device(value));
        continue;
      }
      const std::string copies = fresh_name();
      code.line("const auto {} = copies_of<{}>({}, grid, {});", copies, element_of_copies(kernel), name(value),
                where(inst));
      arguments.push_back(copies + ".for_writing()");
      afterwards.push_back(copies + ".add_to_accumulator();");
    }
    for (const gpu::Kernel::Room& room : kernel.rooms) {
      if (room.space == Space::kLocal) continue;
      arguments.push_back(declare_room(room.space == Space::kSliced    ? "Slices"
                                       : room.space == Space::kPerTeam ? "Team"
                                                                       : "Thread",
                                       room));
    }
    for (const Inst* merge : kernel.merges) {
      arguments.push_back(declare_room("Result", *kernel.room_of(gpu::unfrozen(merge->operands[1]))));
      afterwards.push_back(fmt::format("add_rows({}, launch.results<{}>({}), {});", on_device(merge->operands[0]),
                                       context.owner_type(kFloat), arguments.back(), where(inst)));
    }
    code.line("launch.run({});", join(arguments));
    for (const std::string& statement : afterwards) code.add(statement);
    code.add("}");
  }

  void emit_products(const Inst& inst) {
    context.include("cuda/detail/products");
    const Arithmetic& arithmetic = context.module.arithmetic;
    Strings manner = {fmt::format(".sign = {}", inst.has(kNegated) ? -1 : 1)};
    if (inst.has(kGuarded)) manner.emplace_back(".is_guarded = true");
    if (inst.has(kGuardsRight)) manner.emplace_back(".guards_right = true");
    if (inst.has(kOverwrites)) manner.emplace_back(".overwrites = true");
    if (arithmetic.deterministic) manner.emplace_back(".is_in_order = true");
    if (arithmetic.allows_tf32) manner.emplace_back(".allows_tf32 = true");
    code.line("contract({}, {}, {{{}}}, {});",
              join(matrices(*this, Contraction::of(inst.operands), [&](Value tensor) { return on_device(tensor); })),
              axes_of(*this, inst), join(manner), where(inst));
  }

  void emit(const Region& region) override {
    ++depth_;
    BodyEmitter::emit(region);
    --depth_;
  }

  // A check that has failed on the device comes before anything that the host does after launching it.
  void emit(const Inst& inst) override {
    if (inst.op == Op::kKernel) return emit_launch(inst);
    if (inst.op == Op::kContract) return emit_products(inst);
    if (inst.op == Op::kCheck) code.line("if (!{}) queue().settle();", name(inst.operands[0]));
    if (inst.op == Op::kPrint || inst.op == Op::kMissing || inst.op == Op::kExternal) code.add("queue().settle();");
    BodyEmitter::emit(inst);
  }

  int depth_ = -1;
  int kernel_count_ = 0;
};

}  // namespace

void emit_cuda_function(Context& context, FunctionId id, const std::vector<Type>& declared_results, Code& declarations,
                        Code& definitions) {
  HostEmitter(context, id, definitions).emit_function(declared_results, declarations);
}

}  // namespace ksc::codegen
