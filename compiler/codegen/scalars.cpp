// The C++ expression for a scalar operation, on plain values or on vectors.
#include "codegen/context.h"

namespace ksc::codegen {
namespace {

using ir::Prim;

// Empty if C++ has none with the right meaning: its own Integers may not wrap.
std::string_view infix_operator(Prim prim, ir::Type operand) {
  const bool has_arithmetic = !operand.is(ir::Scalar::kInt) || (operand.is_varying && prim != Prim::kDiv);
  if (prim == Prim::kAdd && has_arithmetic) return "+";
  if (prim == Prim::kSub && has_arithmetic) return "-";
  if (prim == Prim::kMul && has_arithmetic) return "*";
  if (prim == Prim::kDiv && has_arithmetic) return "/";
  if (prim == Prim::kLt) return "<";
  if (prim == Prim::kLe) return "<=";
  if (prim == Prim::kEq) return "==";
  if (prim == Prim::kNe) return "!=";
  if (prim == Prim::kAnd) return operand.is_varying ? "&" : "&&";
  if (prim == Prim::kOr) return operand.is_varying ? "|" : "||";
  return "";
}

// The value as it stands, whatever the application's flags: nothing is fused across it.
std::string rounded(Context& context, const std::string& value) {
  context.include(context.options.is_cuda ? "cuda/detail/rounded" : "detail/rounded");
  return "rounded(" + value + ")";
}

bool is_product(const ir::Inst& inst) {
  return inst.is(Prim::kMul) || inst.is(Prim::kGuardedMul) || inst.is(Prim::kGuardedMulBoth);
}

// GCC makes one instruction of such a sum and its negation, which gives a zero the wrong sign.
bool may_end_in_fused_sum(ir::Value value) {
  const ir::Inst* def = value.def();
  return value.type().is(ir::Scalar::kFloat) && (def == nullptr || !(is_product(*def) || def->is(Prim::kDiv)));
}

std::string call(Context& context, const ir::Inst& inst, const Strings& operands) {
  const ir::PrimInfo& prim = info(inst.prim);
  const bool is_varying = inst.operands.front().type().is_varying;
  const std::string name =
      std::string(inst.is(Prim::kTileStart) ? "mul" : prim.name) +
      (inst.is(Prim::kRanHash) || inst.is(Prim::kUniform) ? "<" + context.owner_type(ir::kFloat) + ">" : "");
  if (inst.is(Prim::kLgamma) || inst.is(Prim::kPolygamma)) context.include("detail/gamma");
  if (inst.is(Prim::kInput) || inst.is(Prim::kInteract)) context.include("detail/sparsity");
  if (is_varying && (!prim.has_simd || inst.is(Prim::kDiv))) {
    return fmt::format("map_lanes([](auto... x) {{ return {}(x...); }}, {})", name, join(operands));
  }
  if (is_varying && is_approximate(inst.prim)) context.include("detail/math/" + name);
  return fmt::format("{}({})", name, join(operands));
}

std::string expression(Context& context, const ir::Inst& inst, const std::function<std::string(ir::Value)>& name) {
  if (inst.is(Prim::kLanes)) return context.include("detail/lanes"), "kWidth";
  const ir::Type operand = inst.operands.back().type();
  const std::string result = context.borrower_type(inst.result().type());
  Strings x;
  for (const ir::Value value : inst.operands) x.push_back(name(value));
  if (const std::string_view symbol = infix_operator(inst.prim, operand); !symbol.empty())
    return fmt::format("{} {} {}", x[0], symbol, x[1]);
  if (inst.is(Prim::kNot)) return "!" + x[0];
  if (inst.is(Prim::kNeg) && operand != ir::kInt)
    return "-" + (may_end_in_fused_sum(inst.operands[0]) ? rounded(context, x[0]) : x[0]);
  if (inst.is(Prim::kCopy) || inst.is(Prim::kSurrogate)) return x[0];
  if (inst.is(Prim::kSelect) && operand.is_tensor())
    return fmt::format("{0} ? {1}({2}) : {1}({3})", x[0], result, x[1], x[2]);
  if (inst.is(Prim::kSelect) && !operand.is_varying) return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
  if (inst.is(Prim::kToFloat) && operand.is_varying)
    return fmt::format("convert<{}>({})", context.owner_type(ir::kFloat), x[0]);
  if (inst.is(Prim::kToFloat) || inst.is(Prim::kBroadcast)) return fmt::format("{}({})", result, x[0]);
  if (inst.is(Prim::kIota) || inst.is(Prim::kFirstLanes))
    return fmt::format("{}<kWidth>({})", info(inst.prim).name, x[0]);
  if (const ir::Inst* exponent = ir::def_if(inst.operands.back(), Prim::kBroadcast);
      exponent != nullptr && inst.is(Prim::kPowInt)) {
    return fmt::format("pow_int({}, {})", x[0], name(exponent->operands[0]));
  }
  if (inst.is(Prim::kAbs) && operand == ir::kInt) x[0] = "Int{" + x[0] + "}";
  return call(context, inst, x);
}

}  // namespace

std::string scalar_expression(Context& context, const ir::Inst& inst,
                              const std::function<std::string(ir::Value)>& name) {
  const std::string text = expression(context, inst, name);
  const bool is_strict = context.module.arithmetic.strict && inst.result().type().is(ir::Scalar::kFloat);
  return is_strict && is_product(inst) ? rounded(context, text) : text;
}

}  // namespace ksc::codegen
