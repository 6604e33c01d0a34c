#include "analysis/aliasing.h"

#include "ir/walk.h"

namespace ksc::analysis {

using namespace ir;

Values choices_of(Value value) {
  const Inst* def = value.def();
  if (const Inst* loop = def != nullptr ? def : value.binder(); loop != nullptr && loop->op == Op::kLoop) {
    const std::size_t k = loop->state_of(value);
    return k < loop->carried_count() ? Values{loop->initial()[k], loop->next()[k]} : Values();
  }
  if (def == nullptr) return {};
  if (def->is(Prim::kSelect)) return {def->operands[1], def->operands[2]};
  if (def->is(Prim::kCopy)) return def->operands;
  Values yields;
  if (def->op != Op::kIf && def->op != Op::kCheckpoint) return yields;
  for (const Region& region : def->regions) yields.push_back(region.yields[def->position_of(value)]);
  return yields;
}

Values sources_of(Value value) {
  if (Values choices = choices_of(value); !choices.empty()) return choices;
  const Inst* def = value.def();
  if (def == nullptr || has(def->op, kAllocates) || def->op == Op::kExternal) return {};
  return def->regions.empty() ? def->operands : Values{def->body().yields[def->position_of(value)]};
}

// A new allocation is apart from any other, and from all that the function was given.
bool may_overlap(Value a, Value b) {
  const auto is_new = [](Value root) { return root.def() != nullptr && has(root.def()->op, kAllocates); };
  const auto is_parameter = [](Value root) { return root.def() == nullptr && root.binder() == nullptr; };
  const auto is_apart = [&](Value root, Value other) { return is_new(root) && (is_new(other) || is_parameter(other)); };
  const Value first = root_of(a);
  const Value second = root_of(b);
  return first == second || !(is_apart(first, second) || is_apart(second, first));
}

}  // namespace ksc::analysis
