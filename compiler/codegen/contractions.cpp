#include "codegen/contractions.h"

#include "ir/contraction.h"

namespace ksc::codegen {

using namespace ir;

std::string axes_of(Variables& variables, const Inst& inst) {
  Strings axes;
  for (const Contraction::Axis& axis : Contraction::of(inst.operands).axes)
    axes.push_back(fmt::format("{{{}, {{{}}}}}", variables.name(axis.count), join(variables.names(axis.strides))));
  return "{" + join(axes) + "}";
}

void emit_contraction(Variables& variables, const Inst& inst) {
  variables.context.prebuild("detail/products", "contract", kFloat);
  const Contraction contraction = Contraction::of(inst.operands);
  Strings starts;
  for (std::size_t k = 0; const Value tensor : contraction.tensors)
    starts.push_back(fmt::format("{}.data + {}", variables.name(tensor), variables.name(contraction.offsets[k++])));
  const char* guard = inst.has(kGuardsRight) ? inst.has(kGuarded) ? "kBoth" : "kRight"
                      : inst.has(kGuarded)   ? "kLeft"
                                             : "kNone";
  variables.code.line("contract<{}>({}, {}, {}, Guard::{}, {}, {});", variables.context.owner_type(kFloat),
                      join(starts), axes_of(variables, inst), inst.has(kNegated) ? -1 : 1, guard, inst.has(kOverwrites),
                      variables.where(inst));
}

}  // namespace ksc::codegen
