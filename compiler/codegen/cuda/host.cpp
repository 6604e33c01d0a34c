// A function of the host that launches kernels.
#include <algorithm>
#include <utility>

#include "codegen/body.h"
#include "codegen/contractions.h"
#include "codegen/cuda/kernel.h"
#include "ir/walk.h"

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
    std::set<std::string> trips;
    for (const analysis::Bound& bound : kernel.team_trips) trips.insert(evaluate(bound));
    for (const std::string& most : trips) code.line("launch.shares({}, {});", most, kernel.walks_rows);
    Strings streams;
    for (const gpu::Kernel::Stream& stream : kernel.streams) streams.push_back(on_device(stream.tensor));
    if (!streams.empty()) code.line("launch.streams(grid, {});", join(streams));
  }

  void emit_launch(const Inst& inst) {
    const gpu::Kernel kernel(inst, depth_);
    const std::string kernel_name = fmt::format("{}_{}", context.name_of(id), kernel_count_++);
    const KernelFunction written = emit_kernel(context, inst, kernel, kernel_name);
    code.add("{");
    declare_launch(inst, kernel);
    if (written.has_checks) code.line("launch.checks(kernels::{}_report);", kernel_name);

    Strings arguments = {"kernels::" + kernel_name};
    Strings copies;
    for (const Value value : written.captured) {
      const bool is_reduced = std::ranges::count(kernel.reduced, value) > 0;
      if (is_reduced)
        code.line("const Copies {}({}, grid, {});", copies.emplace_back(fresh_name()), name(value), where(inst));
      arguments.push_back(is_reduced ? copies.back() + ".for_writing()" : on_device(value));
    }
    for (const auto& [tensor, elements, buffers, space] : kernel.temporaries) {
      if (space == Space::kLocal) continue;
      code.line("const auto {} = launch.for_each_{}<{}>({}, {});", arguments.emplace_back(fresh_name()),
                space == Space::kPerTeam ? "team" : "thread", context.owner_type({tensor.type().scalar}),
                evaluate(elements), buffers);
    }
    code.line("launch.run({});", join(arguments));
    for (const std::string& copy : copies) code.line("{}.add_to_accumulator();", copy);
    code.add("}");
  }

  void emit_products(const Inst& inst) {
    context.include("cuda/detail/products");
    code.line("contract<{}>({}, {}, {}, {}, {});", context.owner_type(kFloat),
              join(matrices(*this, Contraction::of(inst.operands), [&](Value tensor) { return on_device(tensor); })),
              axes_of(*this, inst), inst.has(kNegated) ? -1 : 1, inst.has(kGuarded), where(inst));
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
