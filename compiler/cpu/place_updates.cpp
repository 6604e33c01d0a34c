// See Note [Updates] in analysis/updates.h. A version's heir is the one update that takes over its buffer. Any other
// update of it, and one of a tensor that is no version, starts a chain with a copy.
#include <algorithm>
#include <ranges>

#include "analysis/state_uses.h"
#include "analysis/updates.h"
#include "cpu/passes.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "transform/fuse.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The instruction at which the version begins to overwrite its parent.
const Inst* start_of(Value version) {
  return version.def()->op == Op::kFreeze ? version.def()->operands[0].def() : version.def();
}

// Whether a result of the instruction may share the memory of an operand.
bool may_keep_operands(const Inst& inst) {
  if (inst.op == Op::kCall || inst.op == Op::kExternal)
    return std::ranges::any_of(inst.results, &Type::is_counted, &Value::type);
  return inst.op == Op::kLiteral || inst.op == Op::kPack || inst.op == Op::kStore || inst.op == Op::kScalar;
}

class UpdatePlacer : public Rewriter {
 public:
  UpdatePlacer(Builder& target, const Function& function)
      : Rewriter(target), updates_(function.body), users_(find_users(function)) {}

  // For a region whose instruction is no update.
  Values splice(const Region& region, ValueSpan arguments) override {
    bind_all(region.params, arguments);
    const Values outer = run(region, {});
    Values yields;
    for (const Value yield : region.yields) yields.push_back(lasting(yield));
    return restore(outer), yields;
  }

 private:
  // For each instruction of a region, the old versions and their rows that are used after it has overwritten them.
  using Outlasting = std::unordered_map<const Inst*, Values>;

  bool is_overwritten(Value view) const { return view.type().is_tensor() && overwritten_.contains(root_of(view)); }

  // `ends` are the yields that a chain goes on from.
  void choose_heirs(const Region& region, ValueSpan ends, int depth) {
    ValueSet taken(ends.begin(), ends.end());
    const auto bequeath = [&](Value version) {
      if (!taken.insert(updates_.parent(version)).second) return;
      heirs_.insert(version);
      overwritten_.insert(updates_.parent(version));
    };
    overwritten_.insert(ends.begin(), ends.end());
    for (const Value end : ends) std::ranges::for_each(updates_.chain(end, depth), bequeath);
    for (const Inst* inst : std::views::reverse(region.insts)) {
      for (const Value result : inst->results) {
        const Value parent = updates_.parent(result);
        if (parent && parent.depth() == depth && updates_.parent(parent)) bequeath(result);
      }
    }
  }

  Outlasting find_outlasting(const Region& region) const {
    Outlasting outlasting;
    if (std::ranges::none_of(region.insts, [&](const Inst* inst) {
          return std::ranges::any_of(inst->results, [&](Value result) { return heirs_.contains(result); });
        }))
      return outlasting;
    ValueMap<Values> used_later;  // By root.
    const auto note = [&](Value value) {
      if (!is_overwritten(value)) return;
      Values& views = used_later[root_of(value)];
      if (std::ranges::count(views, value) == 0) views.push_back(value);
    };
    std::unordered_map<const Inst*, Values> parents;
    std::ranges::for_each(region.yields, note);
    for (const Inst* inst : std::views::reverse(region.insts)) {
      for (const Value result : inst->results) {
        if (heirs_.contains(result)) parents[start_of(result)].push_back(updates_.parent(result));
        if (const auto views = used_later.find(root_of(result)); views != used_later.end())
          std::erase(views->second, result);
      }
      // A loop goes on reading after it has begun to write. A branch sees to its own sides.
      const auto is_outer = [&](Value value) { return value.depth() < inst->index().depth(); };
      if (inst->loop) {
        walk(inst->body(), [&](const Inst& inner) {
          for (const Value operand : inner.op == Op::kSize ? Values() : inner.operands) {
            if (is_outer(operand)) note(operand);
          }
          for (const Region& nested : inner.regions)
            std::ranges::for_each(nested.yields | std::views::filter(is_outer), note);
        });
        std::ranges::for_each(inst->body().yields | std::views::filter(is_outer), note);
      }
      for (const Value parent : parents[inst]) append(outlasting[inst], lookup(used_later, parent));
      if (inst->op != Op::kSize) std::ranges::for_each(free_values(*inst), note);
    }
    return outlasting;
  }

  // Copies the instructions. Gives pairs of an old value and what stood for it before a copy did.
  Values run(const Region& region, ValueSpan ends) {
    choose_heirs(region, ends, ++depth_);
    const Outlasting outlasting = find_outlasting(region);
    Values replaced;
    for (const Inst* inst : region.insts) {
      builder.origin = inst->origin;
      for (const Value old : outlasting.contains(inst) ? outlasting.at(inst) : Values()) {
        append(replaced, Values{old, map(old)});
        bind(old, lasting(old));
      }
      rewrite(*inst);
    }
    --depth_;
    return replaced;
  }

  void restore(const Values& replaced) {
    for (std::size_t k = replaced.size(); k > 0; k -= 2) bind(replaced[k - 2], replaced[k - 1]);
  }

  // A row that is a box of its own is copied too, so that it can be written.
  void copy_rows(Value ref, Value tensor, Op op, bool recomputes) {
    for_each(builder, builder.size(ref), [&](Value index) {
      const Value row = recomputes && stacked_yield(tensor) ? transform::inline_row(builder, tensor, index)
                                                            : builder.index(tensor, index);
      put_row(ref, index, row, op, recomputes);
    });
  }
  void put_row(Value ref, Value position, Value row, Op op, bool recomputes = false) {
    if (ref.type().rank() > 1) return copy_rows(builder.index(ref, position), row, op, recomputes);
    if (row.type().is_tensor())
      row = builder.freeze(duplicate(builder.convert(row, ref.type().row().as_ref(false)), op));
    store_row(builder, ref, position, row);
  }
  Value duplicate(Value tensor, Op op, bool recomputes = false) {
    const Origin site = builder.origin;
    const Value ref = builder.allocate(tensor.type(), builder.sizes(tensor), op);
    builder.origin = recomputes ? tensor.def()->origin : Origin{site.location, site.in_reverse_pass, true};
    builder.when(exists(builder, without_rebox(tensor)), [&] { copy_rows(ref, tensor, op, recomputes); });
    builder.origin = site;
    return ref;
  }

  // Only a copy that is made again and again is a cause for alarm.
  void remark_on_copy(Origin update, std::string text) {
    builder.remark(update, std::move(text), sequential_loops_ > 0 && !update.in_reverse_pass);
  }

  // The value, or a copy of it if it lies in a version that is overwritten.
  Value lasting(Value old) {
    const Value value = map(old);
    if (!is_overwritten(old) || !is_mutable(value)) return value;
    if (root_of(old) == without_rebox(old))
      remark_on_copy(builder.origin, "copies the tensor, as its old value is still needed");
    return builder.freeze(duplicate(value, Op::kAllocate));
  }

  bool is_only_updated(Value tensor) const {
    const std::vector<const Inst*> users = lookup(users_, tensor);
    const auto is_use = [](const Inst* user) { return user == nullptr || user->op != Op::kSize; };
    return updates_.is_parent(tensor) && std::ranges::count_if(users, is_use) == 1;
  }

  // Whether the loop may instead fill a buffer here. If nothing else needs it, it then runs only once.
  static bool can_run_again(const Inst& loop, bool is_only_updated) {
    const bool may_read =
        is_only_updated && loop.results.size() == 1 && std::ranges::none_of(free_values(loop), is_mutable);
    return !contains(loop, [&](const Inst& inst) {
      return (inst.op == Op::kIndex && !may_read) || has(inst.op, kOpaque) || has(inst.op, kWrites) ||
             (inst.loop && inst.is_sequential());
    });
  }

  // The buffer in which the version is made.
  Value buffer_for(Value version) {
    const Value parent = updates_.parent(version);
    if (heirs_.contains(version) || (born_mutable_.contains(parent) && parent.depth() == version.depth()))
      return buffers_.at(parent);
    const Value tensor = map(parent);
    const bool is_new = parent.def() != nullptr && root_of(parent) == parent && parent.depth() == version.depth() &&
                        is_only_updated(parent);
    const bool recomputes = stacked_yield(tensor) && can_run_again(*tensor.def(), is_new);
    if (!is_new && !recomputes) {
      const Origin update = updates_.steps(version).front()->origin;
      if (version.def()->loop) {
        builder.remark(update, "copies the tensor once before its loop, as the old value may still be needed");
      } else {
        remark_on_copy(update, "copies the tensor, as its old value may still be needed");
      }
    }
    return duplicate(builder.convert(tensor, tensor.type().join(version.type())), Op::kMutable,
                     recomputes && (is_new || is_all_zero(tensor) || !contains_op(*tensor.def(), Op::kScalar)));
  }

  void bind_version(Value version, Value buffer) {
    buffers_[version] = buffer;
    bind(version, builder.freeze(buffer));
  }

  void visit_set(const Inst& set) {
    const Value buffer = buffer_for(set.result());
    const Values positions = map_all(positions_of(set));
    const Value row = index_all(builder, buffer, ValueSpan(positions).first(positions.size() - 1));
    const Value element = map(set.operands[1]);
    set.has(kAdds) ? builder.add_to(row, positions.back(), element)
                   : put_row(row, positions.back(), element, Op::kMutable);
    bind_version(set.result(), buffer);
  }

  // For each result that is a version, its buffer.
  Values find_buffers(const Inst& inst) {
    Values buffers;
    for (const Value result : inst.results) buffers.push_back(updates_.parent(result) ? buffer_for(result) : Value());
    return buffers;
  }

  static Values pick(ValueSpan values, const Values& buffers, bool are_versions) {
    Values picked;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (static_cast<bool>(buffers[k]) == are_versions) picked.push_back(values[k]);
    }
    return picked;
  }

  void bind_results(ValueSpan old, const Values& buffers, ValueSpan others) {
    auto other = others.begin();
    for (std::size_t k = 0; k < old.size(); ++k) buffers[k] ? bind_version(old[k], buffers[k]) : bind(old[k], *other++);
  }

  void visit_branches(const Inst& choice) {
    const Values buffers = find_buffers(choice);
    const auto branch = [&](const Region& region) {
      // Inside, each parent stands for the buffer of its chain, even if that is a copy.
      Values outer;
      ValueMap<Value> outer_buffers;
      for (const Value result : pick(choice.results, buffers, true)) {
        const Value parent = updates_.parent(result);
        append(outer, Values{parent, map(parent)});
        outer_buffers[parent] = lookup(buffers_, parent);
        bind_version(parent, buffers[choice.position_of(result)]);
      }
      append(outer, run(region, pick(region.yields, buffers, true)));
      Values yields = pick(region.yields, buffers, false);
      for (Value& yield : yields) yield = lasting(yield);
      for (const auto& [parent, buffer] : outer_buffers) buffers_[parent] = buffer;
      return restore(outer), yields;
    };
    bind_results(choice.results, buffers,
                 builder.branch(
                     map(choice.operands[0]), [&] { return branch(choice.regions[0]); },
                     [&] { return branch(choice.regions[1]); }));
  }

  bool is_independent(const Inst& loop, std::size_t state) const {
    const std::optional<analysis::StateUses> uses = analysis::StateUses::of(loop, state, updates_);
    return uses && uses->is_independent(loop);
  }

  void visit_loop(const Inst& loop) {
    Values initial;
    LoopForm form = form_of(loop);
    form.invariant_axes.clear();
    for (std::size_t k = 0; k < loop.carried_count(); ++k) {
      form.is_ordered |= updates_.parent(loop.results[k]) && !is_independent(loop, k);
      if (updates_.parent(loop.results[k])) continue;
      initial.push_back(builder.convert(lasting(loop.initial()[k]), loop.initial()[k].type()));
      form.invariant_axes.push_back(loop.loop->invariant_axes[k]);
    }
    const Values buffers = find_buffers(loop);
    const auto body = [&](Value index, ValueSpan carried) {
      Iteration iteration{.outputs = loop.loop->outputs};
      for (Output& output : iteration.outputs) output.row_sizes = map_all(output.row_sizes);
      bind(loop.index(), index);
      bind_results(loop.carried(), buffers, carried);
      const Values outer = run(loop.body(), pick(loop.next(), buffers, true));
      for (const Value next : pick(loop.next(), buffers, false)) iteration.next.push_back(lasting(next));
      // A dense stack copies its rows anyway.
      for (std::size_t k = 0; const Value yield : loop.output_yields())
        iteration.yields.push_back(loop.output_results()[k++].type().is_dense() ? map(yield) : lasting(yield));
      if (loop.loop->is_conditional) iteration.proceed = map(loop.body().yields.back());
      if (const Region* combiner = loop.combiner())
        iteration.combiner = [this, combiner](ValueSpan states) { return splice(*combiner, states); };
      return restore(outer), iteration;
    };
    const int outer = std::exchange(sequential_loops_, sequential_loops_ + (loop.is_sequential() ? 1 : 0));
    bind_results(loop.results, buffers, builder.loop(map(loop.count()), initial, body, form));
    sequential_loops_ = outer;
  }

  const Inst* freeze_of(Value ref) const {
    const std::vector<const Inst*> users = lookup(users_, ref);
    const auto found = std::ranges::find(users, Op::kFreeze, &Inst::op);
    return found == users.end() ? nullptr : *found;
  }

  // An accumulator that only starts a chain is that chain's buffer from the first.
  void visit_accumulator(const Inst& inst) {
    const Inst* freeze = freeze_of(inst.result());
    if (inst.op == Op::kThaw)
      return bind(inst.result(),
                  freeze != nullptr ? buffer_for(freeze->result()) : duplicate(map(inst.operands[0]), Op::kMutable));
    if (freeze == nullptr || !is_only_updated(freeze->result())) return copy(inst);
    bind(inst.result(), builder.allocate(inst.result().type(), map_all(inst.operands), Op::kMutable));
    clear(builder, map(inst.result()));
    born_mutable_.insert(freeze->result());
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kSet) return visit_set(inst);
    if (inst.op == Op::kIf) return visit_branches(inst);
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kThaw || inst.op == Op::kZeros) return visit_accumulator(inst);
    if (inst.op == Op::kFreeze && (updates_.parent(inst.result()) || born_mutable_.contains(inst.result())))
      return bind_version(inst.result(), map(inst.operands[0]));
    Values outer;
    for (const Value operand : may_keep_operands(inst) ? inst.operands : Values()) {
      if (!operand.type().is_tensor() || operand.is_constant()) continue;
      append(outer, Values{operand, map(operand)});
      bind(operand, lasting(operand));
    }
    copy(inst);
    restore(outer);
  }

  const analysis::Updates updates_;
  const Users users_;
  // All are of old values.
  ValueSet heirs_;
  ValueSet overwritten_;
  ValueSet born_mutable_;
  ValueMap<Value> buffers_;
  int depth_ = -1;
  int sequential_loops_ = 0;  // Around the current instruction.
};

}  // namespace

bool place_updates(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (!contains(unit.module[id].body, analysis::is_update)) continue;
    rewrite_function<UpdatePlacer>(unit.module, id, unit.module[id]);
    changed = true;
  }
  return changed;
}

}  // namespace ksc::cpu
