// A slice, a transpose or a constant vector is a loop like any other. It becomes a view here, by being copied into the
// places that index it.
#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/updates.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "opt/passes.h"
#include "target/tuning.h"
#include "transform/fuse.h"

namespace ksc::opt {
namespace {

using namespace ir;

bool is_producer(const Inst& inst) {
  return analysis::can_reorder(inst) && !inst.loop->is_staging && only_stacks(inst) && written_roots(inst).empty();
}

// Whether all the work of a stack is in its innermost loop.
bool is_perfect(Value stack) {
  const Value row = stacked_yield(stack);
  if (!row.type().is_tensor()) return true;
  const auto is_light = [&](const Inst* inst) {
    return inst == row.def() || (is_speculatable(*inst) && !analysis::is_costly(*inst));
  };
  return stacked_yield(row) && row.depth() > stack.depth() && is_producer(*row.def()) && is_perfect(row) &&
         std::ranges::all_of(stack.def()->body().insts, is_light);
}

// Whether finding an element is about as cheap as loading it.
bool is_view(const Inst& loop) {
  int steps = 0;
  int loads = 0;
  const bool computes = contains(loop, [&](const Inst& inst) {
    if (inst.op == Op::kIndex && !inst.result().type().is_tensor()) ++loads;
    if (inst.op == Op::kLoop) return inst.is_sequential() || !only_stacks(inst);
    if (inst.op == Op::kCheck) return is_binding(inst.failure);
    if (inst.op != Op::kScalar)
      return inst.op != Op::kIndex && inst.op != Op::kSize && inst.op != Op::kIf && inst.op != Op::kRebox;
    ++steps;
    const bool only_moves = inst.is(Prim::kSelect) || inst.is(Prim::kNeg) || inst.is(Prim::kToFloat);
    return info(inst.prim).cost > 2 || (inst.result().type() == kFloat && !only_moves);
  });
  return !computes && steps <= tuning.fusion.view_steps && loads <= tuning.fusion.view_loads * std::ssize(loop.results);
}

// Each link of a chain of producers is copied with all those before it. So one that has grown this much waits a round.
bool has_outgrown(const Inst& copy, const Inst& original) {
  const auto length = [](const Inst& loop) {
    std::size_t insts = 0;
    walk(loop, [&](const Inst&) { ++insts; });
    return insts;
  };
  return length(copy) > tuning.fusion.free_growth + tuning.fusion.growth_factor * length(original);
}

class ProducerInliner : public Rewriter {
 public:
  ProducerInliner(Builder& target, const analysis::Analyses& analyses, bool takes_nests, bool& changed)
      : Rewriter(target),
        analyses_(analyses),
        users_(analyses.users()),
        updates_(analyses.function.body),
        takes_nests_(takes_nests),
        changed_(changed) {
    builder.hoists = true;
  }

 private:
  // Making a row just to pass it on whole would cost its length each time.
  bool is_only_indexed(Value row) const {
    return !row.type().is_tensor() || std::ranges::all_of(lookup(users_, row), [&](const Inst* user) {
      return user != nullptr && user->op == Op::kIndex && is_only_indexed(user->result());
    });
  }

  bool is_read_by_window(Value tensor) const {
    return std::ranges::any_of(lookup(users_, tensor), [&](const Inst* user) {
      if (user == nullptr || user->op != Op::kIndex || !user->result().type().is_tensor()) return false;
      const Value position = user->operands[1];
      return analysis::is_sliding(position, analysis::loops_in(analysis::affine(position))) ||
             is_read_by_window(user->result());
    });
  }

  // A window that slides down a padded image would test the border again for each of its terms.
  bool is_padding(const Inst& producer) const {
    return std::ranges::any_of(producer.results, [&](Value result) { return is_read_by_window(result); }) &&
           contains_op(producer, Op::kIf);
  }

  // Later, the tensor may have been overwritten, and keeping it would cost a copy.
  bool reads_version(const Inst& producer) const {
    return !updates_.empty() &&
           std::ranges::any_of(free_values(producer), [&](Value value) { return updates_.may_be_overwritten(value); });
  }

  bool has_one_use(Value tensor) const {
    const ValueSpan results = tensor.def() != nullptr ? ValueSpan(tensor.def()->results) : ValueSpan(&tensor, 1);
    return std::ranges::all_of(results,
                               [&](Value each) { return lookup(users_, each).size() == (each == tensor ? 1 : 0); });
  }

  // Whether this is the one reader of a nest that does no work for each row, and reads each element at most once.
  bool reads_nest_once(const Inst& index) const {
    const analysis::Access element =
        analysis::Access::of(index.result(), [&](Value view) { return view == index.result() || has_one_use(view); });
    const auto is_done_once = [&](const Inst* outer) {
      const auto moves = [&](Value at) { return analysis::are_disjoint(ValueSpan(&at, 1), *outer); };
      return outer->op == Op::kIf || (analyses_.can_reorder(*outer) && std::ranges::any_of(element.positions, moves));
    };
    return stacked_yield(element.tensor) && has_one_use(element.tensor) && is_perfect(element.tensor) &&
           std::ranges::all_of(std::span(enclosing_).subspan(static_cast<std::size_t>(element.tensor.depth())),
                               is_done_once);
  }

  // Whether this is the producer's one reader, and reads each element at most once.
  bool reads_once(const Inst& index, const Inst& producer) const {
    std::size_t uses = 0;
    for (const Value result : producer.results) uses += users_.contains(result) ? users_.at(result).size() : 0;
    const Inst* loop = nullptr;
    for (const Inst* outer : std::span(enclosing_).subspan(static_cast<std::size_t>(index.operands[0].depth()))) {
      if (outer->op == Op::kIf) continue;
      if (uses != 1 || loop != nullptr || !analyses_.can_reorder(*outer)) return false;
      loop = outer;
    }
    if (loop == nullptr) return uses == 1;
    return analysis::are_disjoint(ValueSpan(index.operands).last(1), *loop);
  }

  bool should_inline(const Inst& index, Value tensor) {
    const Inst* producer = def_if(tensor, Op::kLoop);
    if (producer == nullptr || !producers_.contains(producer) || printing_loops_ > 0) return false;
    // A dense row is only an address, and may have been taken ahead of the test that keeps it in range.
    if (is_speculatable(index) && !builder.in_range(map(index.operands[1]), producer->count()).is_boolean(true))
      return false;
    const Value row = root_of(stacked_yield(tensor));
    const bool makes_row = def_if(row, Op::kLoop) != nullptr && row.depth() > tensor.depth();
    if (views_.contains(producer) && (!makes_row || is_only_indexed(index.result()))) return true;
    const Inst* old = def_if(index.operands[0], Op::kLoop);
    return old != nullptr && reads_once(index, *old);
  }

  Value inline_row(Value tensor, Value position) {
    changed_ = true;
    return transform::inline_row(builder, tensor, position);
  }

  // An element under rows that could not be inlined themselves. Null if it is not to be.
  Value inline_through_rows(const Inst& index) {
    Values positions = {map(index.operands[1])};
    Value tensor = map(index.operands[0]);
    for (const Inst* row = nullptr; (row = def_if(tensor, Op::kIndex)) != nullptr && is_speculatable(*row);
         tensor = row->operands[0])
      positions.push_back(row->operands[1]);
    const Inst* producer = tensor.def();
    if (is_speculatable(index) || positions.size() == 1 || !producers_.contains(producer) || printing_loops_ > 0)
      return {};
    if (!views_.contains(producer) && (!takes_nests_ || index.result().type().is_tensor() || !reads_nest_once(index)))
      return {};
    const std::uint64_t start = Value::next_id();
    for (const Value position : std::views::reverse(positions)) {
      const bool is_part =
          tensor.def() == producer || views_.contains(tensor.def()) || (tensor.id() > start && stacked_yield(tensor));
      tensor = is_part ? inline_row(tensor, position) : builder.index(tensor, position);
    }
    return tensor;
  }

  // Between a producer and its one reader, an update of one element would keep them apart. As a test of the indices it
  // joins both.
  bool is_between_loops(const Inst& set) {
    const Value tensor = set.operands[0];
    if (set.operands[1].type() != kFloat || !tensor.type().is_dense() || !stacked_yield(tensor) ||
        !producers_.contains(map(tensor).def()) || tensor.depth() != set.result().depth() || !has_one_use(tensor) ||
        !is_perfect(tensor) || !has_one_use(set.result()))
      return false;
    const Inst* reader = users_.at(set.result()).front();
    const Inst* loop = reader != nullptr && reader->op == Op::kIndex ? loop_of_index(reader->operands[1]) : nullptr;
    return loop != nullptr && loop->index().depth() == tensor.depth() + 1 && analyses_.can_reorder(*loop);
  }

  void select_point(const Inst& set) {
    const Value tensor = map(set.operands[0]);
    const Values positions = map_all(positions_of(set));
    changed_ = true;
    bind(set.result(), build_one(builder, builder.sizes(tensor), [&](ValueSpan indices) {
           Value is_here = Value::boolean(true);
           for (std::size_t axis = 0; axis < indices.size(); ++axis)
             is_here = builder.both(is_here, builder.eq(indices[axis], positions[axis]));
           const Value old = index_all(builder, tensor, indices);
           const Value given = map(set.operands[1]);
           return builder.select(is_here, set.has(kAdds) ? builder.add(old, given) : given, old);
         }));
  }

  void visit_index(const Inst& index) {
    if (const Value tensor = map(index.operands[0]); should_inline(index, tensor)) {
      if (!views_.contains(tensor.def())) builder.remark(tensor.def()->origin, "fused into the loop that reads it");
      return bind(index.result(), inline_row(tensor, map(index.operands[1])));
    }
    const Value element = inline_through_rows(index);
    element ? bind(index.result(), element) : copy(index);
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kIndex) return visit_index(inst);
    if (inst.op == Op::kSet && takes_nests_ && is_between_loops(inst)) return select_point(inst);
    if (inst.regions.empty()) return copy(inst);
    const int prints = inst.op == Op::kLoop && contains_op(inst, Op::kPrint) ? 1 : 0;
    printing_loops_ += prints;
    enclosing_.push_back(&inst);
    copy(inst);
    enclosing_.pop_back();
    printing_loops_ -= prints;
    // The copy is judged, so that a view of views is no longer one when it has grown.
    const Inst* copied = inst.op == Op::kLoop && !inst.results.empty() ? map(inst.results.front()).def() : nullptr;
    if (copied == nullptr || !is_producer(*copied) || has_outgrown(*copied, inst) || reads_version(inst)) return;
    producers_.insert(copied);
    if (is_view(*copied) && !is_padding(inst)) views_.insert(copied);
  }

  const analysis::Analyses& analyses_;
  const Users& users_;
  const analysis::Updates updates_;
  const bool takes_nests_;
  bool& changed_;
  std::vector<const Inst*> enclosing_;
  int printing_loops_ = 0;
  std::unordered_set<const Inst*> producers_;
  std::unordered_set<const Inst*> views_;
};

bool inline_where(const Unit& unit, bool takes_nests) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    const auto reads_loop = [](const Inst& inst) {
      return (inst.op == Op::kIndex || inst.op == Op::kSet) && stacked_yield(inst.operands[0]);
    };
    if (contains(unit.module[id].body, reads_loop))
      rewrite_function<ProducerInliner>(unit.module, id, analysis::Analyses(unit.module[id]), takes_nests, changed);
  }
  return changed;
}

}  // namespace

bool inline_producers(const Unit& unit) { return inline_where(unit, false); }
bool inline_nests(const Unit& unit) { return inline_where(unit, true); }

}  // namespace ksc::opt
