#include "codegen/statements.h"
#include "analysis/ranges.h"
#include "codegen/origin_marks.h"
#include "target/tuning.h"

namespace ksc::codegen {

using namespace ir;

void Statements::emit(const Region& region) {
  const Origin outer = origin_;
  for (const Inst* inst : region.insts) {
    enter(inst->origin.location.file ? inst->origin : outer);
    emit(*inst);
  }
  enter(outer);
}

void Statements::enter(const Origin& origin) {
  origin_ = origin;
  if (context.options.marks_origins) code.add(mark_origin(origin));
}

std::string Statements::element(const Inst& access) {
  return fmt::format("{}.data[{}]", name(access.operands[0]), name(access.operands[1]));
}

void Statements::emit_scalar(const Inst& inst) {
  let(inst.result(), scalar_expression(context, inst, [&](Value value) { return name(value); }));
}

void Statements::emit_size(const Inst& inst) {
  let(inst.result(), fmt::format("{}.size[{}]", name(inst.operands[0]), inst.axis));
}

std::string Statements::row_of(const Inst& inst) {
  const Strings x = names(inst.operands);
  if (inst.op == Op::kIndex) return fmt::format("{}.row({})", x[0], x[1]);
  return fmt::format("{}.part({}, {{{}}})", x[0], x[2], join({x.begin() + 3, x.end()}));
}

void Statements::emit_index(const Inst& inst) {
  if (inst.operands[0].type().rank() > 1) return let(inst.result(), row_of(inst));
  if (inst.result().type() == kBool) return let(inst.result(), "stored(" + element(inst) + ")");
  if (inst.result().type() != kRecord) return let(inst.result(), element(inst));
  code.line("const Record& {} = {};", define(inst.result()), element(inst));
}

void Statements::emit_write(const Inst& inst) {
  const std::string value = name(inst.operands[2]);
  if (inst.op == Op::kStore) return code.line("{} = {};", element(inst), value);
  if (inst.operands[2].type() == kInt) return code.line("{0} = add({0}, {1});", element(inst), value);
  code.line("{} += {};", element(inst), value);
}

void Statements::emit_regions(const Inst& inst) {
  const int depth = inst.results.empty() ? 0 : inst.result().depth();
  for (const Value result : inst.results) own(result, "");
  for (const Region& region : inst.regions) {
    if (&region != &inst.body() && region.insts.empty() && region.yields.empty()) break;
    code.add(inst.op != Op::kIf ? "{" : &region == &inst.body() ? "if (" + name(inst.operands[0]) + ") {" : "} else {");
    emit(region);
    const Strings yields = handed_over(region.yields, depth + 1);
    for (std::size_t k = 0; k < yields.size(); ++k) code.line("{} = {};", name(inst.results[k]), yields[k]);
  }
  code.add("}");
}

bool Statements::drifts(const Inst& loop, std::size_t output) const {
  const bool is_short = analysis::constant_bound(loop.count()) <= tuning.emission.longest_plain_sum;
  return loop.loop->outputs[output].combine == Combine::kSum &&
         loop.output_results()[output].type().is(Scalar::kFloat) && context.module.arithmetic.float_bits == 32 &&
         !is_short;
}

std::string Statements::start_reduction(const Inst& loop, std::size_t output) {
  const Type type = loop.output_results()[output].type();
  const std::string total = fresh_name();
  if (drifts(loop, output)) {
    code.line("double {} = 0;", total);
  } else {
    code.line("{0} {1} = {0}({2});", context.owner_type(type), total,
              context.constant(identity_of(loop.loop->outputs[output].combine, type.as_varying(false))));
  }
  return total;
}

void Statements::continue_reduction(const Inst& loop, std::size_t output, const std::string& total) {
  const Value term = loop.output_yields()[output];
  const Combine combine = loop.loop->outputs[output].combine;
  if (combine == Combine::kSum && term.type() != kInt) return code.line("{0} = {0} + {1};", total, name(term));
  code.line("{0} = {1}({0}, {2});", total, info(prim_of(combine)).name, name(term));
}

void Statements::finish_reduction(const Inst& loop, std::size_t output, const std::string& total) {
  const Value result = loop.output_results()[output];
  drifts(loop, output) ? let(result, "static_cast<float>(" + total + ")") : alias(result, total);
}

void Statements::open_loop(const Inst& loop) {
  code.line("for (Int {0} = 0; {0} < {1}; ++{0}) {{", define(loop.index()), name(loop.count()));
}

Strings Statements::next_state(const Inst& loop) { return handed_over(loop.next(), loop.index().depth()); }

void Statements::emit_loop(const Inst& loop) {
  for (std::size_t k = 0; k < loop.carried_count(); ++k) {
    own(loop.results[k], name(loop.initial()[k]));
    alias(loop.carried()[k], name(loop.results[k]));
  }
  Strings totals;
  while (totals.size() < loop.loop->outputs.size()) totals.push_back(start_reduction(loop, totals.size()));
  open_loop(loop);
  emit(loop.body());
  for (std::size_t k = 0; k < totals.size(); ++k) continue_reduction(loop, k, totals[k]);

  // A next value may be another's current one, so all are read before any is written.
  const std::string proceed = loop.loop->is_conditional ? fresh_name() : "";
  if (!proceed.empty()) code.line("const bool {} = {};", proceed, name(loop.body().yields.back()));
  Strings next = next_state(loop);
  for (std::size_t k = 0; k < next.size() && next.size() > 1; ++k) {
    const std::string copy = fresh_name();
    code.line("{} {} = {};", context.owner_type(loop.next()[k].type()), copy, next[k]);
    next[k] = loop.next()[k].type().is_counted() ? "take(" + copy + ")" : copy;
  }
  for (std::size_t k = 0; k < next.size(); ++k) code.line("{} = {};", name(loop.results[k]), next[k]);
  if (!proceed.empty()) code.line("if (!{}) break;", proceed);
  code.add("}");
  for (std::size_t k = 0; k < totals.size(); ++k) finish_reduction(loop, k, totals[k]);
}

std::string Statements::failure(const Inst& check, Strings details) const {
  const auto report = [&](std::string_view function, std::string_view message = "") {
    details.insert(details.begin(), where(check));
    if (!message.empty()) details.push_back(quote(message));
    return fmt::format("{}({})", function, join(details));
  };
  switch (check.failure) {
    case Failure::kIndex: return report("fail_index");
    case Failure::kSize: return report("fail_size");
    case Failure::kMismatch:
    case Failure::kRowMismatch: return report("fail_mismatch");
    case Failure::kSlice: return report("fail_slice");
    case Failure::kToInt: return report("fail_to_int");
    case Failure::kTangent: return report("fail_tangent");
    case Failure::kDivision: return report("fail", "Integer division by zero");
    case Failure::kEmpty: return report("fail", "an empty Vec has no largest or least element");
    case Failure::kAssert: return report("fail", "assertion failed");
    case Failure::kOther: return report("fail", check.text.as_string());
  }
  return {};
}

}  // namespace ksc::codegen
