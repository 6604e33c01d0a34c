#include "codegen/body.h"

#include "analysis/liveness.h"
#include "codegen/interrupts.h"
#include "support/error.h"

namespace ksc::codegen {

using namespace ir;

void BodyEmitter::emit_function(const std::vector<Type>& declared_results, Code& declarations) {
  const std::string head = signature(declared_results, declarations);
  if (context.graph.is_recursive(id)) declarations.line("{};", head);
  code.add("");
  code.line("{} {{", head);
  emit_body();
  code.add("}");
}

std::string BodyEmitter::signature(const std::vector<Type>& declared_results, Code& declarations) {
  Strings params;
  for (const Value param : function.body.params) {
    params.push_back(fmt::format("const {}{} {}", context.borrower_type(param.type()),
                                 param.type().is_counted() ? "&" : "", define(param)));
  }
  for (std::size_t k = 0; k < function.results.size(); ++k) {
    if (!is_output(k)) {
      returned_.push_back(function.body.yields[k]);
      continue;
    }
    params.push_back(fmt::format("Result<{}>& out{}", context.owner_type(declared_results[k]), k));
    const Inst* freeze = def_if(function.body.yields[k], Op::kFreeze);
    const bool is_made_here = freeze != nullptr && (def_if(freeze->operands[0], Op::kAllocate) != nullptr ||
                                                    def_if(freeze->operands[0], Op::kZeros) != nullptr);
    if (is_made_here && function.results[k].is_dense()) outputs_.try_emplace(freeze->operands[0], k);
  }
  if (context.graph.is_recursive(id)) params.emplace_back("const Int depth");
  std::string result = returned_.empty() ? "void" : context.owner_type(returned_.front().type());
  if (returned_.size() > 1) {
    result = context.name_of(id) + "_results";
    declarations.line("struct {} {{", result);
    for (std::size_t k = 0; k < returned_.size(); ++k)
      declarations.line("{} r{};", context.owner_type(returned_[k].type()), k);
    declarations.add("};");
  }
  return fmt::format("inline {} {}({})", result, context.name_of(id), join(params));
}

void BodyEmitter::emit_body() {
  if (context.graph.is_recursive(id)) {
    context.include("detail/stack");
    code.line("check_stack(depth, {});", context.where(function.location));
    if (context.options.is_interruptible()) code.add("check_interrupt();");
  }
  emit(function.body);
  for (std::size_t k = 0; k < function.results.size(); ++k) {
    const Value yield = function.body.yields[k];
    const Inst* freeze = def_if(yield, Op::kFreeze);
    const bool is_in_place =
        freeze != nullptr && outputs_.contains(freeze->operands[0]) && outputs_.at(freeze->operands[0]) == k;
    if (is_output(k) && !is_in_place)
      code.line("out{}.finish({}, {});", k, packed_.contains(yield) ? packed_.at(yield) : name(yield),
                context.where(function.location));
  }
  const Strings results = handed_over(returned_, 0);
  if (!results.empty()) code.line("return {};", results.size() == 1 ? results.front() : "{" + join(results) + "}");
}

bool BodyEmitter::is_output(std::size_t result) const {
  return context.graph.is_entry(id) && function.results[result].is_tensor();
}

void BodyEmitter::open_loop(const Inst& loop) {
  Statements::open_loop(loop);
  if (context.options.is_interruptible() && may_run_long(loop)) code.add("check_interrupt();");
}

void BodyEmitter::emit_storage(const Inst& allocation, const std::string& sizes) {
  const Value ref = allocation.result();
  own(ref, fmt::format("allocate<{}>({}, {})", context.tensor_arguments(ref.type()), sizes, where(allocation)));
}

void BodyEmitter::emit_allocation(const Inst& inst) {
  const Value ref = inst.result();
  const std::string sizes = "{" + join(names(inst.operands)) + "}";
  if (const auto output = outputs_.find(ref); output != outputs_.end()) {
    let(ref, fmt::format("out{}.allocate({}, {})", output->second, sizes, where(inst)));
  } else {
    emit_storage(inst, sizes);
  }
  if (inst.op == Op::kZeros) code.line("clear({});", name(ref));
}

void BodyEmitter::emit_print(Value value) {
  context.include("detail/print");
  if (value.type() == kString && value.is_constant())
    return code.line("print_text({}, {});", quote(value.as_string()), value.as_string().size());
  if (value.type() == kString) return code.line("print_text({0}.data(), {0}.size());", name(value));
  code.line("print(static_cast<{}>({}));", value.type() == kFloat ? "double" : context.owner_type(value.type()),
            name(value));
}

void BodyEmitter::emit_call(const Inst& call) {
  Strings arguments = names(call.operands);
  if (context.graph.is_recursive(call.callee))
    arguments.emplace_back(context.graph.in_one_cycle(id, call.callee) ? "depth + 1" : "0");
  const std::string expression = fmt::format("{}({})", context.name_of(call.callee), join(arguments));
  if (call.results.empty()) return code.line("{};", expression);
  if (call.results.size() == 1) return own(call.result(), expression);
  const std::string all = fresh_name();
  code.line("auto {} = {};", all, expression);
  for (std::size_t k = 0; const Value result : call.results) adopt(result, fmt::format("{}.r{}", all, k++));
}

// The caller of an entry takes the parts, and needs no boxes.
void BodyEmitter::emit_ragged(const Inst& inst) {
  if (users_.empty()) users_ = find_users(function);
  const std::string type = context.owner_type(inst.result().type());
  const std::string& parts = packed_[inst.result()] = fresh_name();
  code.line("const auto {} = from_parts<{}>({});", parts, type, join(names(inst.operands)));
  const auto needs_boxes = [&](const Inst* user) { return user != nullptr || !context.graph.is_entry(id); };
  if (std::ranges::any_of(lookup(users_, inst.result()), needs_boxes))
    own(inst.result(), fmt::format("rebox<{}>({}, {})", type, parts, where(inst)));
}

void BodyEmitter::emit_pack(const Inst& pack) {
  if (users_.empty()) users_ = find_users(function);
  Strings arguments = {where(pack)};
  for (const Value field : pack.operands) {
    const bool is_last_use = field.type() == kRecord && analysis::is_last_use(field, pack.result().depth(), users_);
    const std::string part = is_last_use ? handed_over({&field, 1}, pack.result().depth()).front() : name(field);
    arguments.push_back(field.type() == kRecord ? part : fmt::format("{}({})", context.owner_type(field.type()), part));
  }
  own(pack.result(), fmt::format("Record::pack{}<{}>({})", pack.has(kTangents) ? "_tangents" : "",
                                 context.record_type(types_of(pack.operands)), join(arguments)));
}

void BodyEmitter::emit_sparsity(const Inst& inst) {
  context.include("detail/sparsity");
  const std::string both = fresh_name();
  code.line("auto {} = {}_entries<{}>({}, {});", both, inst.has(kSecondOrder) ? "hessian" : "jacobian",
            context.owner_type(inst.result().type()), name(inst.operands[0]), where(inst));
  adopt(inst.results[0], both + ".rows");
  adopt(inst.results[1], both + ".columns");
}

void BodyEmitter::emit_bench(const Inst& inst) {
  context.include("detail/timing");
  code.line("const auto {} = static_cast<{}>(1e6 * best_seconds(0.5, [&] {{", define(inst.result()),
            context.owner_type(kFloat));
  emit(inst.body());
  for (const Value yield : inst.body().yields) code.line("keep({});", name(yield));
  code.add("}));");
}

void BodyEmitter::emit(const Inst& inst) {
  const auto operand = [&](std::size_t position) { return name(inst.operands[position]); };
  switch (inst.op) {
    case Op::kScalar: return emit_scalar(inst);
    case Op::kSize: return emit_size(inst);
    case Op::kIndex: return emit_index(inst);
    case Op::kRebox:
      return own(inst.result(),
                 fmt::format("rebox<{}>({}, {})", context.owner_type(inst.result().type()), operand(0), where(inst)));
    case Op::kSegment: return let(inst.result(), row_of(inst));
    case Op::kRagged: return emit_ragged(inst);
    case Op::kFreeze: return alias(inst.result(), operand(0));
    case Op::kIf:
    case Op::kCheckpoint: return emit_regions(inst);
    case Op::kLoop: return emit_loop(inst);
    case Op::kCall: return emit_call(inst);
    case Op::kExternal: return emit_external(*this, inst);
    case Op::kBench: return emit_bench(inst);
    case Op::kSparsity: return emit_sparsity(inst);
    case Op::kMissing:
      code.line("fail({}, {});", where(inst), quote(inst.text.as_string()));
      for (const Value result : inst.results) own(result, "{}");
      return;
    case Op::kCheck:
      return code.line("if (!{}) {};", operand(0), failure(inst, names(ValueSpan(inst.operands).subspan(1))));
    case Op::kPrint: return emit_print(inst.operands[0]);
    case Op::kZeros:
    case Op::kMutable:
    case Op::kAllocate: return emit_allocation(inst);
    case Op::kClear: return code.line("clear({});", operand(0));
    case Op::kZerosLike: return own(inst.result(), fmt::format("zeros_like({}, {})", operand(0), where(inst)));
    case Op::kAddTo:
    case Op::kStore: return emit_write(inst);
    case Op::kPack: return emit_pack(inst);
    case Op::kUnpack: {
      const std::string fields = fresh_name();
      code.line("const auto& {} = {}.fields<{}>();", fields, operand(0), context.record_type(types_of(inst.results)));
      for (std::size_t k = 0; const Value result : inst.results) alias(result, fmt::format("{}.f{}", fields, k++));
      return;
    }
    case Op::kLoadLanes:
    case Op::kStoreLanes:
    case Op::kAddLanes:
    case Op::kPrefetch:
    case Op::kLoadRows:
    case Op::kStoreRows:
    case Op::kAddRows:
    case Op::kMerge:
    case Op::kContract:
    case Op::kBarrier:
    case Op::kStage:
    case Op::kUnstage:
    case Op::kKernel: throw InternalError("an operation of another target reached the emitter");
    case Op::kLiteral:
    case Op::kStopGradient:
    case Op::kSet:
    case Op::kThaw:
    case Op::kForward:
    case Op::kReverse: throw InternalError("an operation of an earlier stage reached the emitter");
  }
}

}  // namespace ksc::codegen
