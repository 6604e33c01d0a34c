#include "ad/kept_sums.h"

#include <algorithm>
#include <unordered_map>

#include "ir/rewriter.h"
#include "ir/tensors.h"

namespace ksc::ad {
namespace {

using namespace ir;

// Where a sum goes: a kept tensor, or the row of one that a caller has passed down. A reference is to be written.
struct Slot {
  std::span<const Sum::Step> path;
  const Sum* sum;
  Value tensor;
};

// The callees that have been copied to take slots, for other calls with the same ones.
struct Copy {
  FunctionId source;
  std::vector<Slot> slots;
  FunctionId made;
};
using Copies = std::vector<Copy>;

bool are_alike(const Slot& a, const Slot& b) {
  return std::ranges::equal(a.path, b.path) && a.sum->value == b.sum->value && a.sum->layer == b.sum->layer &&
         a.tensor.type() == b.tensor.type();
}

// Copies a function so that it writes its kept sums, or reads them.
class SlotRewriter : public Rewriter {
 public:
  SlotRewriter(Builder& target, std::span<const Slot> slots, Copies& copies) : Rewriter(target), copies_(copies) {
    for (const Slot& slot : slots) slots_[slot.path.front().inst].push_back(slot);
  }

 private:
  void visit(const Inst& inst) override {
    const auto found = slots_.find(&inst);
    if (found == slots_.end()) return copy(inst);
    if (inst.op == Op::kCall) return call_with(inst, found->second);
    copy(inst);
    for (const Slot& slot : found->second) slot.tensor.type().is_ref ? write(slot) : read(slot);
  }

  Values indices_of(const Slot& slot) {
    Values indices = slot.path.front().indices;
    std::ranges::stable_partition(indices, [&](Value index) { return index == slot.sum->layer; });
    if (indices.empty() && slot.path.size() == 1 && !slot.sum->value.type().is_tensor()) return {Value::integer(0)};
    return map_all(indices);
  }

  void write(const Slot& slot) {
    const Value value = map(slot.sum->value);
    const Values indices = indices_of(slot);
    if (indices.empty()) return add_into(builder, slot.tensor, value);
    add_into(builder, index_all(builder, slot.tensor, ValueSpan(indices).first(indices.size() - 1)), indices.back(),
             value);
  }

  void read(const Slot& slot) {
    const Value value = map(slot.sum->value);
    const Value kept = index_all(builder, slot.tensor, indices_of(slot));
    bind(slot.sum->value, build_one(builder, builder.sizes(value), [&](ValueSpan at) {
           return builder.scalar(Prim::kSurrogate, {index_all(builder, kept, at), index_all(builder, value, at)});
         }));
  }

  void call_with(const Inst& call, std::vector<Slot> slots) {
    Values arguments = map_all(call.operands);
    for (Slot& slot : slots) {
      slot.tensor = arguments.emplace_back(index_all(builder, slot.tensor, indices_of(slot)));
      slot.path = slot.path.subspan(1);
    }
    bind_all(call.results, builder.call(copy_callee(call.callee, slots), arguments));
  }

  FunctionId copy_callee(FunctionId source, std::vector<Slot> slots) {
    for (const Copy& known : copies_) {
      if (known.source == source && std::ranges::equal(known.slots, slots, are_alike)) return known.made;
    }
    Module& module = builder.module();
    Signature signature = module[source];
    for (const Slot& slot : slots) signature.params.push_back(slot.tensor.type());
    const FunctionId made = module.declare(std::move(signature));
    copies_.push_back({source, slots, made});
    Builder inner(module, module[made]);
    const ValueSpan params = ValueSpan(inner.params()).first(module[source].params.size());
    for (std::size_t k = 0; k < slots.size(); ++k) slots[k].tensor = inner.params()[params.size() + k];
    inner.finish(SlotRewriter(inner, slots, copies_).splice(module[source].body, params));
    return made;
  }

  std::unordered_map<const Inst*, std::vector<Slot>> slots_;
  Copies& copies_;
};

}  // namespace

Values splice_with_kept_sums(Builder& builder, const Function& function, std::span<const Sum> kept, ValueSpan tensors) {
  std::vector<Slot> slots;
  for (const Sum& sum : kept) slots.push_back({sum.path, &sum, tensors[slots.size()]});
  Copies copies;
  return SlotRewriter(builder, slots, copies)
      .splice(function.body, ValueSpan(builder.params()).first(function.params.size()));
}

}  // namespace ksc::ad
