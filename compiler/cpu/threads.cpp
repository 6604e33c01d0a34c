// A parallel loop becomes a threaded loop over chunks, around a plain one:
//
//   s = loop.sum n { i: add_to acc, idx[i], x; ... }     loop.threaded chunks { c:
//                                                          mine = c == 0 ? acc : zeros
//                                                          store parts, c, loop.sum length(c) { add_to mine, ... }
//                                                          merge acc, those zeros }
//                                                        s = the sum of parts
//
// An accumulator needs no copies if iteration i adds only to its row i. A small loop is one chunk, and starts no
// thread.
#include <algorithm>

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/nest.h"
#include "analysis/ranges.h"
#include "analysis/trip_counts.h"
#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "target/tuning.h"
#include "transform/split.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

constexpr std::int64_t kSampledRows = 256;

// What a copy of the tensor costs, in elements, as a Float.
Value estimate_elements(Builder& builder, Value tensor) {
  if (tensor.type().is_dense()) {
    Value elements = builder.number(1);
    for (const Value size : builder.sizes(tensor))
      elements = builder.mul(elements, builder.scalar(Prim::kToFloat, {size}));
    return elements;
  }
  const Value count = builder.select(exists(builder, tensor), builder.size(tensor), Value::integer(0));
  const Value step = builder.add(builder.div(count, Value::integer(kSampledRows)), Value::integer(1));
  const Value sample = reduce(builder, Combine::kSum, ceiling(builder, count, step), [&](Value k) {
    const Value row = builder.index(tensor, builder.mul(k, step));
    return builder.add(estimate_elements(builder, row), builder.number(tuning.threads.elements_per_box));
  });
  return builder.mul(sample, builder.scalar(Prim::kToFloat, {step}));
}

Cost work_of(const Inst& loop) {
  return cost_of(loop, [](const Inst& inst) -> std::optional<Cost> {
    if (!inst.is_at(Level::kLanes)) return std::nullopt;
    return Cost::repeated(inst.count(), kCpuTarget.usual_lanes, cost_of(inst.body()) + 1);
  });
}

class Threader : public Rewriter {
 public:
  Threader(Builder& target, const CallGraph& graph, bool is_recursive)
      : Rewriter(target), graph_(graph), repeats_(is_recursive) {
    builder.hoists = true;
  }

 private:
  Value count_chunks(const Inst& loop, Value work, std::int64_t most, const Values& shared) {
    Value wanted = builder.min(builder.mul(work, builder.number(1 / tuning.threads.work_per_chunk)),
                               builder.number(static_cast<double>(most)));
    Value elements;
    for (const Value ref : shared) {
      const Value own = estimate_elements(builder, map(ref));
      elements = elements ? builder.add(elements, own) : builder.add(own, builder.number(1));
    }
    if (elements) {
      const Value each = builder.div(work, elements);
      const auto copies = [&](double work_per_element, double limit) {
        return builder.min(builder.mul(each, builder.number(1 / work_per_element)), builder.number(limit));
      };
      const Value pair = copies(tuning.threads.least_work_per_copied_element, 2);
      const Value enough = copies(tuning.threads.work_per_copied_element, tuning.threads.enough_copies);
      const Value further = copies(tuning.threads.work_per_further_element, static_cast<double>(most));
      wanted = builder.min(wanted, builder.max(builder.max(pair, enough), further));
    }
    // An even number shares out better.
    const Value pairs = builder.scalar(Prim::kToInt, {builder.mul(wanted, builder.number(0.5))});
    return builder.max(builder.min(builder.add(pairs, pairs), map(loop.count())), Value::integer(1));
  }

  // The number of chunks and their length, which is a whole number of vector steps.
  std::pair<Value, Value> cut(const Inst& loop, Value work, std::int64_t most, const Values& shared) {
    const Value count = map(loop.count());
    const auto several = [&] {
      const Value step = Value::integer(std::max<std::int64_t>(
          1, loop.loop->registers * kCpuTarget.most_lanes * 32 / builder.module().arithmetic.float_bits));
      const Value length =
          builder.mul(ceiling(builder, ceiling(builder, count, count_chunks(loop, work, most, shared)), step), step);
      return Values{ceiling(builder, count, length), length};
    };
    const Values both = builder.branch(
        builder.le(builder.number(tuning.threads.work_per_chunk * tuning.threads.least_chunks), work), several, [&] {
          return Values{Value::integer(1), count};
        });
    return {both[0], both[1]};
  }

  // Of the same shape, or else empty.
  Value zeros_if(Value condition, Value ref) {
    if (!ref.type().is_dense())
      return builder.emit({.op = Op::kZerosLike}, {builder.select(condition, ref, Value::zero(ref.type()))},
                          ref.type());
    Values sizes = builder.sizes(ref);
    sizes.front() = builder.select(condition, sizes.front(), Value::integer(0));
    return builder.zeros(ref.type().scalar, std::move(sizes));
  }

  void split(const Inst& loop, Value work, const Values& shared) {
    const std::int64_t most = !shared.empty() && builder.module().arithmetic.float_bits == 32
                                  ? tuning.threads.most_narrow_copies
                                  : tuning.threads.most_chunks;
    const auto [chunks, length] = cut(loop, work, most, shared);
    const Values originals = map_all(shared);
    Values parts;
    for (const Value result : loop.results)
      parts.push_back(builder.allocate(result.type().stacked(true),
                                       {most == tuning.threads.most_chunks ? Value::integer(most) : chunks}));

    const auto run_chunk = [&, length = length](Value chunk, ValueSpan) {
      Values copies;
      for (std::size_t k = 0; k < shared.size(); ++k) {
        const Value needs_copy = builder.both(builder.is_positive(chunk), exists(builder, originals[k]));
        copies.push_back(zeros_if(needs_copy, originals[k]));
        bind(shared[k], builder.select(needs_copy, copies[k], originals[k]));
      }
      transform::Pieces pieces(*this, loop);
      const Values sums = pieces.run(transform::cut(builder, pieces.count(), length, chunk), pieces.initial());
      for (std::size_t k = 0; k < parts.size(); ++k) builder.store(parts[k], chunk, sums[k]);
      for (std::size_t k = 0; k < shared.size(); ++k)
        builder.emit({.op = Op::kMerge}, {originals[k], builder.freeze(copies[k])}, std::span<Type>());
      return Iteration();
    };
    const Inst* outer = std::exchange(threaded_, &loop);
    builder.loop(chunks, {}, run_chunk, {.level = Level::kThreads});
    threaded_ = outer;

    bind_all(shared, originals);
    for (Value& part : parts) part = builder.freeze(part);
    const auto include = [&](Value chunk, ValueSpan so_far) {
      Values terms;
      for (const Value part : parts) terms.push_back(builder.index(part, chunk));
      return transform::include(*this, loop, so_far, terms);
    };
    bind_all(loop.results, builder.loop(chunks, initial_values(loop), include));
  }

  // Empty if nothing stands in the way.
  std::string obstacle(const Inst& loop, const Values& shared) const {
    if (graph_.recurses(loop)) return "it calls a recursive function, and a worker's stack is small";
    const auto has_records = [](Value value) { return value.type().scalar == Scalar::kRecord; };
    const bool adds_records =
        std::ranges::any_of(shared, has_records) || std::ranges::any_of(loop.results, has_records);
    return adds_records ? "it adds up the records of calls" : "";
  }

  // A spare loop takes threads only when the one around it has a single chunk, and is not worth copies or partial sums.
  bool try_threads(const Inst& loop, bool is_spare) {
    // Inside something that repeats, a flat loop is seldom long enough to repay the test of its length.
    if (!can_regroup(loop) || graph_.prints(loop) ||
        (repeats_ && !contains_op(loop.body(), Op::kLoop) && !contains_op(loop, Op::kCall)))
      return false;
    const Value work = work_of(loop).emit(builder, TripCounts(*this, loop));
    if (work.is_constant() && work.as_number() < tuning.threads.work_per_chunk * tuning.threads.least_chunks)
      return false;
    const Values shared = find_conflicts(loop);
    if (is_spare && !(shared.empty() && loop.results.empty())) return false;
    if (const std::string reason = obstacle(loop, shared); !reason.empty()) {
      builder.remark(loop.origin, "not threaded: " + reason, true);
      return false;
    }
    builder.remark(loop.origin,
                   shared.empty() ? "threaded when large" : "threaded when large, each chunk adding into its own copy");
    const bool was_in_spare = std::exchange(is_in_spare_, is_spare);
    split(loop, work, shared);
    is_in_spare_ = was_in_spare;
    return true;
  }

  // A few heavy iterations make one tile, which would leave all threads but one idle.
  bool is_heavy_part_of_tile(const Inst& loop) const {
    const std::optional<Tile> tile = Tile::of(loop);
    return tile && tile->number == threaded_->index() && contains_op(loop, Op::kContract);
  }

  // So would a batch of one sample, if that is much work.
  bool is_part_of_heavy_sample(const Inst& loop) const {
    return contains_op(*threaded_, Op::kContract) || (!is_in_spare_ && loop_depth(loop.body()) >= 2);
  }

  void visit(const Inst& inst) override {
    if (inst.op != Op::kLoop || is_in_lanes_) return copy(inst);
    const bool was_in_lanes = std::exchange(is_in_lanes_, inst.is_at(Level::kLanes));
    const bool is_spare = threaded_ != nullptr && !is_heavy_part_of_tile(inst);
    if ((is_spare && !is_part_of_heavy_sample(inst)) || !try_threads(inst, is_spare)) {
      const bool repeated = std::exchange(repeats_, true);
      copy(inst);
      repeats_ = repeated;
    }
    is_in_lanes_ = was_in_lanes;
  }

  const CallGraph& graph_;
  bool repeats_;
  bool is_in_lanes_ = false;
  bool is_in_spare_ = false;
  const Inst* threaded_ = nullptr;  // The innermost one around.
};

}  // namespace

bool spread_over_threads(const Unit& unit) {
  bool changed = false;
  for (const FunctionId id : unit.functions) {
    if (contains_op(unit.module[id].body, Op::kLoop)) {
      rewrite_function<Threader>(unit.module, id, unit.graph, unit.graph.is_recursive(id));
      changed = true;
    }
  }
  return changed;
}

}  // namespace ksc::cpu
