#include "transform/permute_fold.h"

#include <algorithm>

namespace ksc::transform {
namespace {

using namespace ir;

class FoldPermuter {
 public:
  FoldPermuter(Distribution& from, const Enclosure& around_fold, Tapes tapes)
      : from_(from), builder_(from.builder), path_{around_fold}, fold_(*around_fold.child), tapes_(tapes) {}

  void run() {
    builder_.origin = fold_.origin;
    const Values inputs = find_inputs();
    from_.materialize(path_, inputs);
    slice_ = from_.slice(path_, inputs);

    LoopForm form{.saves_memory = fold_.loop->saves_memory};
    for (const std::uint64_t axes : fold_.loop->invariant_axes) form.invariant_axes.push_back(axes << 1 | 1);
    starts_ = stack_starts();
    const auto step = [&](Value index, ValueSpan states) { return take_step(index, states); };
    const Values tables = builder_.loop(from_.outside.map(fold_.count()), starts_, step, form);
    from_.replace(fold_, [this_fold = &fold_, nest = &from_.nest, tables, &builder = builder_](Rewriter& rest) {
      rest.bind_all(this_fold->results, results_for(builder, rest, *this_fold, tables, rest.map(nest->index())));
    });
  }

 private:
  // Of a row of a dense tensor from outside. As views, such rows would each get a box.
  Values sizes_if_row(Value value) {
    const Inst* row = def_if(value, Op::kIndex);
    if (row == nullptr || !from_.holds(value) || from_.holds(row->operands[0]) || !row->operands[0].type().is_dense())
      return {};
    return to_values(ValueSpan(builder_.sizes(from_.outside.map(row->operands[0]))).subspan(1));
  }

  // A state whose sizes never change stays dense. Other rows that turn out to be alike lose their boxes when the
  // function is next built.
  Values stack_starts() {
    const auto keeps_sizes = [&](std::size_t k) {
      return fold_.carried()[k].type().is_dense() && fold_.keeps_sizes(k);
    };
    for (std::size_t k = 0; const Value initial : fold_.initial()) {
      const bool is_copied = keeps_sizes(k++) && !from_.holds(initial) && initial.type().is_tensor();
      state_outputs_.push_back(
          {Combine::kStack, is_copied ? builder_.sizes(from_.outside.map(initial)) : sizes_if_row(initial)});
    }
    Values starts =
        for_each_iteration([&](Distribution::Copier& copier, Value) { return copier.map_all(fold_.initial()); });
    for (std::size_t k = 0; k < starts.size(); ++k) {
      const Values sizes = keeps_sizes(k) && starts[k].type().is_dense() ? builder_.sizes(starts[k]) : Values();
      state_outputs_[k].row_sizes = sizes.empty() ? Values() : to_values(ValueSpan(sizes).subspan(1));
      if (sizes.empty()) starts[k] = builder_.convert(starts[k], fold_.carried()[k].type().stacked(false));
    }
    return starts;
  }

  // The values that the fold reads, with the positions of the rows that it adds to.
  Values find_inputs() {
    Values inputs;
    for (Value value : free_values(fold_)) {
      if (!value.type().is_ref) inputs.push_back(value);
      if (!value.type().is_ref || !from_.holds(value)) continue;
      refs_.push_back(value);
      for (; from_.holds(value) && value.def()->op == Op::kIndex; value = value.def()->operands[0])
        inputs.push_back(value.def()->operands[1]);
      if (!from_.holds(value) || from_.is_supplied(value)) continue;
      from_.supply(value, from_.zeros(value.type().scalar, {&from_.nest}, value.def()->operands));
    }
    return inputs;
  }

  // An accumulator of one iteration's own is a row of one for them all.
  Value ref_for(Value ref, Distribution::Copier& copier, Value outer_index) {
    if (!from_.holds(ref)) return from_.outside.map(ref);
    const Inst& def = *ref.def();
    if (has(def.op, kAllocates)) return builder_.index(from_.table(ref).tensor, outer_index);
    return builder_.index(ref_for(def.operands[0], copier, outer_index), copier.map(def.operands[1]));
  }

  Values for_each_iteration(const std::function<Values(Distribution::Copier&, Value outer_index)>& make) {
    const Origin outer = std::exchange(builder_.origin, from_.nest.origin);
    const Values tables = builder_.loop(from_.count(from_.nest), {}, [&](Value outer_index, ValueSpan) {
      Distribution::Copier copier(from_, &slice_);
      copier.bind(from_.nest.index(), outer_index);
      copier.replay(path_.front());
      Iteration iteration;
      for (const Value row : make(copier, outer_index))
        iteration.add(
            row, iteration.yields.size() < state_outputs_.size() ? state_outputs_[iteration.yields.size()] : Output());
      return iteration;
    });
    builder_.origin = outer;
    return tables;
  }

  Iteration take_step(Value index, ValueSpan states) {
    const Values tables = for_each_iteration([&](Distribution::Copier& copier, Value outer_index) {
      copier.copy_effects_too();
      for (const Value ref : refs_) copier.bind(ref, ref_for(ref, copier, outer_index));
      Values arguments = {index};
      for (const Value state : states) arguments.push_back(builder_.index(state, outer_index));
      return copier.splice(fold_.body(), arguments);
    });
    Iteration iteration{to_values(ValueSpan(tables).first(states.size()))};
    const Values& yields = fold_.body().yields;
    for (std::size_t k = states.size(); k < yields.size(); ++k) {
      // A tape of the states needs no copy of them.
      const auto place_in = [&](ValueSpan values) {
        return static_cast<std::size_t>(std::ranges::find(values, without_rebox(yields[k]), without_rebox) -
                                        values.begin());
      };
      const std::size_t state = place_in(fold_.carried());
      const bool is_dense = tapes_ == Tapes::kDense && fold_.results[k].type().is_dense() &&
                            std::ranges::all_of(states, &Type::is_dense, &Value::type);
      const Values row_sizes = is_dense && state < states.size() ? builder_.sizes(starts_[state]) : Values();
      iteration.add(state < states.size() ? states[state] : tables[place_in(yields)],
                    {.row_sizes = row_sizes, .keeps_boxes = !is_dense});
    }
    return iteration;
  }

  static Values results_for(Builder& builder, Rewriter& rest, const Inst& fold, ValueSpan tables, Value outer_index) {
    Values results;
    for (const Value table : tables.first(fold.carried_count())) results.push_back(builder.index(table, outer_index));
    for (const Output& output : fold.loop->outputs) {
      const auto body = [&](Value step, ValueSpan) {
        const Value row = builder.index(builder.index(tables[results.size()], step), outer_index);
        return Iteration{{}, {row}, {{output.combine, rest.map_all(output.row_sizes)}}};
      };
      results.push_back(builder.loop(rest.map(fold.count()), {}, body).front());
    }
    return results;
  }

  Distribution& from_;
  Builder& builder_;
  const Path path_;
  const Inst& fold_;
  const Tapes tapes_;
  Values starts_;
  Values refs_;  // Those from inside the nest that the fold adds to.
  Distribution::Slice slice_;
  std::vector<Output> state_outputs_;  // How the states are stacked.
};

}  // namespace

// Every iteration must take as many steps, and add to tensors of one size.
bool can_permute_fold(const Enclosure& around_fold, const analysis::Analyses& analyses) {
  const Inst& fold = *around_fold.child;
  const auto is_in_nest = [&](Value value) { return analysis::is_inside(value, *around_fold.owner); };
  const auto can_gain_an_axis = [&](Value value) {
    const Value whole = analysis::Access::of(value, is_in_nest).tensor;
    const Inst* zeros =
        whole.type().is_dense() && def_if(whole, Op::kAllocate) != nullptr ? whole.def() : def_if(whole, Op::kZeros);
    return !value.type().is_ref || !is_in_nest(whole) ||
           (zeros != nullptr && std::ranges::none_of(zeros->operands, is_in_nest));
  };
  return analyses.is_permutable({&around_fold, 1}) && !fold.loop->is_conditional && !is_in_nest(fold.count()) &&
         std::ranges::all_of(free_values(fold), can_gain_an_axis);
}

void permute_fold(Distribution& from, const Enclosure& around_fold, Tapes tapes) {
  FoldPermuter(from, around_fold, tapes).run();
}

}  // namespace ksc::transform
