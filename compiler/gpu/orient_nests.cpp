// The last axis of a perfect nest goes to neighbouring threads, so it should be the one along which the nest writes.
// A tensor that is read along another passes through a tile in shared memory.
#include <algorithm>

#include "analysis/access.h"
#include "gpu/loops.h"
#include "gpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"
#include "transform/permute.h"
#include "transform/split.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

struct Nest {
  explicit Nest(const Inst& outermost)
      : loops(find_perfect_nest(outermost, outermost.index().depth() - 1)),
        touches(find_touches(outermost, outermost.index().depth() - 1)),
        variance(outermost) {}

  Loops loops;
  std::vector<Touch> touches;
  Variance variance;

  Stride stride(const Touch& touch, const Inst* loop) const { return touch.stride(*loop, variance); }

  // Of equals, the innermost.
  const Inst* best_last_axis() const {
    const auto merit = [&](const Inst* loop) {
      std::pair<int, int> writes_and_reads;
      for (const Touch& touch : touches)
        (touch.writes() ? writes_and_reads.first : writes_and_reads.second) += stride(touch, loop) == Stride::kUnit;
      return writes_and_reads;
    };
    return *std::ranges::max_element(loops.rbegin(), loops.rend(), {}, merit);
  }

  // The loads that go down columns along `last`, and along rows in `other`.
  std::vector<const Touch*> crossing(const Inst* last, const Inst* other) const {
    std::vector<const Touch*> loads;
    for (const Touch& touch : touches) {
      if (!touch.writes() && !touch.is_conditional && touch.loops == loops && touch.tensor.type().holds_floats() &&
          !is_inside(touch.tensor, *loops.front()) && touch.is_affine(*loops.front()) &&
          stride(touch, last) == Stride::kFixed && stride(touch, other) == Stride::kUnit)
        loads.push_back(&touch);
    }
    return loads;
  }

  // Whether the rows of the last axis but one share an operand's row, which those of an earlier axis do not.
  bool reuses_rows() const {
    const auto moves = [&](const Touch& touch, const Inst* loop) { return stride(touch, loop) != Stride::kNone; };
    return loops.size() > 2 && !is_short(*loops.end()[-2]) && std::ranges::any_of(touches, [&](const Touch& touch) {
             return !touch.writes() && stride(touch, loops.back()) == Stride::kUnit && !moves(touch, loops.end()[-2]) &&
                    std::any_of(loops.begin(), loops.end() - 2, std::bind_front(moves, touch));
           });
  }
};

class Orienter : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Inst& inst) override {
    if (const auto staged = staged_.find(&inst); staged != staged_.end()) return bind(inst.result(), staged->second);
    if (&inst == reusing_) return take_rows_in_turn(inst);
    if (!inst.loop || is_in_parallel_loop_) return copy(inst);
    is_in_parallel_loop_ = !inst.is_sequential();
    ++loops_around_;
    if (!is_in_parallel_loop_ || !try_orienting(Nest(inst))) copy(inst);
    --loops_around_;
    is_in_parallel_loop_ = false;
  }

  bool try_orienting(const Nest& nest) {
    const Inst* last = nest.best_last_axis();
    if (nest.loops.size() < 2 || is_short(*last) || has_long_loops(nest.loops.back()->body())) return false;
    if (last == nest.loops.back() && nest.reuses_rows()) reusing_ = nest.loops.end()[-2];
    // The first check to fail would be another.
    if (!can_reorder(*nest.loops.front()) || contains_op(*nest.loops.front(), Op::kCheck)) return false;
    Loops order = nest.loops;
    std::erase(order, last);
    // A small step of a sequential loop is one team's work, and has no use for tiles.
    for (const Inst* other : loops_around_ == 1 ? order : Loops()) {
      if (is_short(*other) || nest.crossing(last, other).empty()) continue;
      std::erase(order, other);
      bind_all(nest.loops.front()->results, open_tiles(nest, order, other, last));
      builder.remark(last->origin, "reads across rows through tiles in shared memory");
      return true;
    }
    if (last == nest.loops.back()) return false;
    order.push_back(last);
    const bool hoisted = std::exchange(builder.hoists, true);
    transform::permute_nest(*this, nest.loops, order);
    builder.hoists = hoisted;
    builder.remark(last->origin, "moved inside the loops within it, so that threads go along rows");
    return true;
  }

  void take_rows_in_turn(const Inst& loop) {
    transform::Pieces pieces(*this, loop);
    const auto run_tile = [&](transform::Range tile, ValueSpan) {
      return pieces.pass_on(pieces.run(tile, {}, {.is_short = true}));
    };
    // The number of tiles must be known outside the nest, for them to be an axis of its grid.
    const bool hoisted = std::exchange(builder.hoists, true);
    pieces.finish(
        transform::for_each_tile(builder, pieces.count(), Value::integer(tuning.kernels.reusing_rows), {}, run_tile));
    builder.hoists = hoisted;
  }

  Values open_tiles(const Nest& nest, std::span<const Inst* const> outer, const Inst* down, const Inst* across) {
    const std::vector<Output>& outputs = nest.loops.front()->loop->outputs;
    const auto passing_on = [&](Values totals) { return Iteration{{}, std::move(totals), outputs}; };
    if (!outer.empty()) {
      return builder.loop(map(outer.front()->count()), {}, [&](Value index, ValueSpan) {
        bind(outer.front()->index(), index);
        return passing_on(open_tiles(nest, outer.subspan(1), down, across));
      });
    }
    const Value side = Value::integer(tuning.kernels.transposed_tile);
    const Value tiles_across = ceiling(builder, map(across->count()), side);
    return builder.loop(ceiling(builder, map(down->count()), side), {}, [&](Value row, ValueSpan) {
      return passing_on(builder.loop(tiles_across, {}, [&](Value column, ValueSpan) {
        return passing_on(run_tile(nest, {down, builder.mul(row, side)}, {across, builder.mul(column, side)}));
      }));
    });
  }

  struct Side {
    const Inst* loop;
    Value first;
  };

  // Calls `body` with the offsets of each point of a tile that lies within the nest, along `fast` first.
  Values for_each_point(Side slow, Side fast, const std::vector<Output>& outputs, ValueSpan totals,
                        const std::function<Values(Value slow, Value fast)>& body) {
    const Value side = Value::integer(tuning.kernels.transposed_tile);
    return builder.loop(builder.mul(side, side), {}, [&](Value point, ValueSpan) {
      const Value offsets[] = {builder.div(point, side), builder.scalar(Prim::kMod, {point, side})};
      Value is_within = Value::boolean(true);
      for (std::size_t k = 0; const auto& [loop, first] : {slow, fast}) {
        bind(loop->index(), builder.add(first, offsets[k++]));
        is_within = builder.both(is_within, builder.lt(map(loop->index()), map(loop->count())));
      }
      Values nothing;
      for (const Output& output : outputs)
        nothing.push_back(identity_of(output.combine, totals[nothing.size()].type()));
      const Values yields = builder.branch(
          is_within, [&] { return body(offsets[0], offsets[1]); }, [&] { return nothing; });
      return Iteration{{}, yields, outputs};
    });
  }

  Values run_tile(const Nest& nest, Side down, Side across) {
    const std::vector<const Touch*> loads = nest.crossing(across.loop, down.loop);
    // The odd length of its rows keeps a column to different banks.
    const std::int64_t side = tuning.kernels.transposed_tile;
    Values buffers;
    while (buffers.size() < loads.size())
      buffers.push_back(builder.allocate({Scalar::kFloat, 2}, {Value::integer(side), Value::integer(side + 1)}));
    for_each_point(across, down, {}, {}, [&](Value column, Value row) {
      for (std::size_t k = 0; k < loads.size(); ++k) {
        Values positions;
        for (const Value position : loads[k]->positions)
          positions.push_back(emit(builder, affine(position), [&](Value atom) { return map(atom); }));
        builder.store(builder.index(buffers[k], column), row, index_all(builder, map(loads[k]->tensor), positions));
      }
      return Values();
    });
    for (Value& buffer : buffers) buffer = builder.freeze(buffer);
    const Inst& outermost = *nest.loops.front();
    return for_each_point(down, across, outermost.loop->outputs, outermost.results, [&](Value row, Value column) {
      for (std::size_t k = 0; k < loads.size(); ++k)
        staged_[loads[k]->inst] = index_all(builder, buffers[k], Values{column, row});
      return transform::iterate_nest(*this, nest.loops);
    });
  }

  bool is_in_parallel_loop_ = false;
  int loops_around_ = 0;
  const Inst* reusing_ = nullptr;
  std::unordered_map<const Inst*, Value> staged_;
};

}  // namespace

bool orient_nests(const Unit& unit) {
  return rewrite_where<Orienter>(unit,
                                 [](const Inst& inst) { return inst.loop && contains_op(inst.body(), Op::kLoop); });
}

}  // namespace ksc::gpu
