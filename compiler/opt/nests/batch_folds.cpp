// A network written for one sample multiplies each layer's weights by one vector. With the fold over its layers moved
// outside the loop over the samples, that is a matrix product:
//
//   loop n { i:                                      xs = loop.stack n { i: yield x(i) }
//     y = loop layers, x(i) { l, h:          =>      ys = loop layers, xs { l, hs:
//       yield tanh(w[l] * h) }                         yield loop.stack n { i: yield tanh(w[l] * hs[i]) } }
//     rest(y) }                                      loop n { i: rest(ys[i]) }
//
// What the fold stacks or sums is stored for each step and sample, and put together for one sample where it is used.
#include <algorithm>

#include "ir/walk.h"
#include "opt/nests/find_products.h"
#include "opt/nests/split_nests.h"

namespace ksc::opt {
namespace {

using namespace ir;

class FoldBatcher {
 public:
  // The path is one level: the parallel loop, with the fold as its child.
  FoldBatcher(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path)
      : builder_(builder),
        outside_(outside),
        splitter_(splitter),
        path_(path),
        nest_(*path.front().owner),
        fold_(*path.front().child),
        count_(outside.map(nest_.count())) {}

  void run() {
    builder_.origin = fold_.origin;
    builder_.remark(fold_.origin,
                    "each step is taken for many iterations of the loop around it, to make matrix products");
    const Values inputs = find_inputs();
    splitter_.lift(path_, inputs, [&](Value value, const Loops&) { return NestSplitter::is_costly(*value.def()); });
    slice_ = splitter_.slice(path_, inputs);

    LoopForm form;
    for (const std::uint64_t axes : fold_.loop->steady_axes) form.steady_axes.push_back(axes << 1 | 1);
    // Rows that turn out to be alike lose their boxes when the function is next built.
    Values starts =
        for_each_sample([&](NestSplitter::Copier& copier, Value) { return copier.map_all(fold_.initial()); });
    for (std::size_t k = 0; k < starts.size(); ++k)
      starts[k] = builder_.convert(starts[k], fold_.carried()[k].type().stacked(false));
    const auto step = [&](Value index, ValueSpan states) { return take_step(index, states); };
    const Values tables = builder_.loop(outside_.map(fold_.count()), starts, step, form);
    splitter_.replace(fold_, [this_fold = &fold_, nest = &nest_, tables, &builder = builder_](Rewriter& rest) {
      rest.bind_all(this_fold->results, results_for(builder, rest, *this_fold, tables, rest.map(nest->index())));
    });
  }

 private:
  // The values that the fold reads, with the positions of the rows that it adds to.
  Values find_inputs() {
    Values inputs;
    for (Value value : free_values(fold_)) {
      if (!value.type().is_ref) inputs.push_back(value);
      if (!value.type().is_ref || !is_inside(value, nest_)) continue;
      refs_.push_back(value);
      for (; is_inside(value, nest_) && value.def()->op == Op::kIndex; value = value.def()->operands[0])
        inputs.push_back(value.def()->operands[1]);
      if (!is_inside(value, nest_) || splitter_.is_supplied(value)) continue;
      Values sizes = {count_};
      append(sizes, outside_.map_all(value.def()->operands));
      splitter_.supply(value, {builder_.zeros(value.type().scalar, std::move(sizes)), {&nest_}});
    }
    return inputs;
  }

  // An accumulator of one sample's own is a row of one for them all.
  Value ref_for(Value ref, NestSplitter::Copier& copier, Value sample) {
    if (!is_inside(ref, nest_)) return outside_.map(ref);
    const Inst& def = *ref.def();
    if (def.op == Op::kZeros) return builder_.index(splitter_.table(ref).tensor, sample);
    return builder_.index(ref_for(def.operands[0], copier, sample), copier.map(def.operands[1]));
  }

  Values for_each_sample(const std::function<Values(NestSplitter::Copier&, Value sample)>& make) {
    const Origin outer = std::exchange(builder_.origin, nest_.origin);
    const Values tables = builder_.loop(count_, {}, [&](Value sample, ValueSpan) {
      NestSplitter::Copier copier(splitter_, &slice_);
      copier.bind(nest_.index(), sample);
      copier.replay(path_.front());
      Iteration iteration;
      for (const Value row : make(copier, sample)) iteration.add(row, {});
      return iteration;
    });
    builder_.origin = outer;
    return tables;
  }

  Iteration take_step(Value index, ValueSpan states) {
    const Values tables = for_each_sample([&](NestSplitter::Copier& copier, Value sample) {
      copier.copy_effects_too();
      for (const Value ref : refs_) copier.bind(ref, ref_for(ref, copier, sample));
      Values arguments = {index};
      for (const Value state : states) arguments.push_back(builder_.index(state, sample));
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
      iteration.add(state < states.size() ? states[state] : tables[place_in(yields)], {.keeps_boxes = true});
    }
    return iteration;
  }

  static Values results_for(Builder& builder, Rewriter& rest, const Inst& fold, ValueSpan tables, Value sample) {
    Values results;
    for (const Value table : tables.first(fold.carried_count())) results.push_back(builder.index(table, sample));
    for (const Output& output : fold.loop->outputs) {
      const auto body = [&](Value step, ValueSpan) {
        const Value row = builder.index(builder.index(tables[results.size()], step), sample);
        return Iteration{{}, {row}, {{output.combine, rest.map_all(output.row_sizes)}}};
      };
      results.push_back(builder.loop(rest.map(fold.count()), {}, body).front());
    }
    return results;
  }

  Builder& builder_;
  Rewriter& outside_;
  NestSplitter& splitter_;
  const Path& path_;
  const Inst& nest_;
  const Inst& fold_;
  const Value count_;
  Values refs_;  // Those from inside the nest that the fold adds to.
  NestSplitter::Slice slice_;
};

// One fold of each nest at a time, as the next may read what this one stacks.
NestSites<Path> find_folds(const Function& function) {
  NestSites<Path> folds;
  for (const auto& [nest, sites] : find_products(function, Reach::kPastFolds)) {
    const auto site = std::ranges::find_if(sites, &ProductSite::is_in_fold);
    if (site != sites.end()) folds[nest] = {{site->path.front()}};
  }
  return folds;
}

void take_out(Builder& builder, Rewriter& outside, NestSplitter& splitter, const Path& path) {
  FoldBatcher(builder, outside, splitter, path).run();
}

}  // namespace

bool batch_folds(const Unit& unit) { return allows_products(unit.module) && split_nests(unit, find_folds, take_out); }

}  // namespace ksc::opt
