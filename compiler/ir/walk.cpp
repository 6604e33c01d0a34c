#include "ir/walk.h"

#include <algorithm>

namespace ksc::ir {
namespace {

void add_definitions(const Inst& inst, ValueSet& defined) {
  walk(inst, [&](const Inst& inner) {
    defined.insert(inner.results.begin(), inner.results.end());
    for (const Region& region : inner.regions) defined.insert(region.params.begin(), region.params.end());
  });
}

bool has_only(const Inst& inst, Combine combine) {
  return inst.loop &&
         std::ranges::count(inst.loop->outputs, combine, &Output::combine) == std::ssize(inst.loop->outputs);
}

}  // namespace

Values free_values(const Inst& inst) {
  ValueSet seen;
  if (!inst.regions.empty()) add_definitions(inst, seen);
  Values free;
  for_each_use(inst, [&](Value value) {
    if (!value.is_constant() && seen.insert(value).second) free.push_back(value);
  });
  return free;
}

Users find_users(const Function& function) {
  Users users;
  walk(function.body, [&](const Inst& inst) {
    const auto note = [&](Value value) {
      if (!value.is_constant()) users[value].push_back(&inst);
    };
    for_each_operand(inst, note);
    for (const Region& region : inst.regions) std::ranges::for_each(region.yields, note);
  });
  for (const Value yield : function.body.yields) users[yield].push_back(nullptr);
  return users;
}

Value viewed_by(Value view) {
  const Inst* def = view.def();
  const bool is_view = def != nullptr && (def->op == Op::kIndex || def->op == Op::kRebox || def->op == Op::kSegment);
  return is_view ? def->operands[0] : Value();
}

Value root_of(Value view) {
  while (const Value whole = viewed_by(view)) view = whole;
  return view;
}

bool is_mutable(Value view) {
  const Inst* def = root_of(view).def();
  return def != nullptr && (def->op == Op::kMutable || (def->op == Op::kFreeze && is_mutable(def->operands[0])));
}

Values written_refs(const Inst& inst) {
  // A choice between references counts as a write to both, as what is written through it is not traced further.
  Values refs;
  if (!has(inst.op, kWrites) && !inst.is(Prim::kSelect)) return refs;
  for (const Value operand : inst.operands) {
    if (operand.type().is_ref) refs.push_back(operand);
  }
  return refs;
}

Values written_roots(const Inst& inst) {
  ValueSet seen;
  Values roots;
  walk(inst, [&](const Inst& inner) {
    if (has(inner.op, kAllocates)) seen.insert(inner.result());
    for (const Value ref : written_refs(inner)) {
      if (seen.insert(root_of(ref)).second) roots.push_back(root_of(ref));
    }
  });
  return roots;
}

bool is_speculatable(const Inst& inst) {
  // A row of a dense tensor is only an address, but boxing its rows reads it.
  if (inst.op == Op::kIndex) return inst.operands[0].type().rank() > 1;
  if (inst.op == Op::kRebox) return def_if(inst.operands[0], Op::kIndex) == nullptr;
  return inst.op == Op::kScalar || inst.op == Op::kSize || inst.op == Op::kStopGradient || inst.op == Op::kSegment;
}

bool only_sums(const Inst& inst) { return has_only(inst, Combine::kSum); }
bool only_stacks(const Inst& inst) { return has_only(inst, Combine::kStack); }

bool is_guard(const Inst& inst) {
  return inst.op == Op::kCheck || contains(inst, [](const Inst& inner) {
           return inner.op == Op::kCheck &&
                  (inner.failure == Failure::kRowMismatch || inner.failure == Failure::kTangent);
         });
}

}  // namespace ksc::ir
