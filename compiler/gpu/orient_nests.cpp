// The last axis of a perfect nest goes to neighbouring threads, so it should be the one along which the nest writes.
// A tensor that is read or written along another passes through a tile in shared memory.
#include <algorithm>

#include "analysis/access.h"
#include "analysis/aliasing.h"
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
        touches(find_touches(outermost)),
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

  // The accesses that go down columns along `last`, and along rows in `other`, and that may be made early or late.
  std::vector<const Touch*> crossing(const Inst* last, const Inst* other) const {
    std::vector<const Touch*> found;
    for (const Touch& touch : touches) {
      const auto is_in_the_way = [&](const Touch& each) {
        return &each != &touch && each.writes() && may_overlap(each.tensor, touch.tensor);
      };
      const bool can_move =
          !touch.writes() || (touches_element(*touch.inst) && std::ranges::none_of(touches, is_in_the_way) &&
                              !contains_op(loops.back()->body(), Op::kFreeze));
      if (can_move && !touch.is_conditional && touch.loops == loops && touch.tensor.type().holds_floats() &&
          !is_inside(touch.tensor, *loops.front()) && touch.is_affine(*loops.front()) &&
          stride(touch, last) == Stride::kFixed && stride(touch, other) == Stride::kUnit)
        found.push_back(&touch);
    }
    return found;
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
    if (const auto staged = staged_.find(&inst); staged != staged_.end()) return staged->second();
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
      bind_all(nest.loops.front()->results, open_tiles(nest, order, count_tiles(other), count_tiles(last)));
      builder.remark(last->origin, "goes across rows through tiles in shared memory");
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

  struct Tiles {
    const Inst* loop;
    Value count;
  };
  Tiles count_tiles(const Inst* loop) {
    return {loop, ceiling(builder, map(loop->count()), Value::integer(tuning.kernels.transposed_tile))};
  }

  Values open_tiles(const Nest& nest, std::span<const Inst* const> outer, Tiles down, Tiles across) {
    const std::vector<Output>& outputs = nest.loops.front()->loop->outputs;
    const auto passing_on = [&](Values totals) { return Iteration{{}, std::move(totals), outputs}; };
    if (!outer.empty()) {
      return builder.loop(map(outer.front()->count()), {}, [&](Value index, ValueSpan) {
        bind(outer.front()->index(), index);
        return passing_on(open_tiles(nest, outer.subspan(1), down, across));
      });
    }
    const Value side = Value::integer(tuning.kernels.transposed_tile);
    return builder.loop(down.count, {}, [&](Value row, ValueSpan) {
      return passing_on(builder.loop(across.count, {}, [&](Value column, ValueSpan) {
        const Value top = builder.mul(row, side);
        return passing_on(run_tile(nest, {down.loop, top}, {across.loop, builder.mul(column, side)}));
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

  struct Buffer {
    const Touch* touch;
    Value elements;
  };

  // Moves a tile between the buffers and their tensors, along the rows of those.
  void move_tile(std::span<const Buffer> buffers, Side down, Side across) {
    if (buffers.empty()) return;
    for_each_point(across, down, {}, {}, [&](Value column, Value row) {
      for (const auto& [touch, elements] : buffers) {
        Values positions;
        for (const Value position : touch->positions) positions.push_back(emit(*this, affine(position)));
        const Value line = builder.index(elements, column);
        const Value other = index_all(builder, map(touch->tensor), ValueSpan(positions).first(positions.size() - 1));
        if (touch->writes()) {
          builder.emit(*touch->inst, {other, positions.back(), builder.index(line, row)}, std::span<Type>());
        } else {
          builder.store(line, row, builder.index(other, positions.back()));
        }
      }
      return Values();
    });
  }

  Values run_tile(const Nest& nest, Side down, Side across) {
    // The odd length of its rows keeps a column to different banks.
    const std::int64_t side = tuning.kernels.transposed_tile;
    std::vector<Buffer> read;
    std::vector<Buffer> written;
    for (const Touch* touch : nest.crossing(across.loop, down.loop)) {
      const Value elements = builder.allocate({Scalar::kFloat, 2}, {Value::integer(side), Value::integer(side + 1)});
      (touch->writes() ? written : read).push_back({touch, elements});
    }
    move_tile(read, down, across);
    for (Buffer& buffer : read) buffer.elements = builder.freeze(buffer.elements);
    const Inst& outermost = *nest.loops.front();
    const Values totals =
        for_each_point(down, across, outermost.loop->outputs, outermost.results, [&](Value row, Value column) {
          for (const Buffer& buffer : read) {
            staged_[buffer.touch->inst] = [=, this] {
              bind(buffer.touch->inst->result(), index_all(builder, buffer.elements, Values{column, row}));
            };
          }
          for (const Buffer& buffer : written) {
            staged_[buffer.touch->inst] = [=, this] {
              builder.store(builder.index(buffer.elements, column), row, map(buffer.touch->inst->operands[2]));
            };
          }
          return transform::iterate_nest(*this, nest.loops);
        });
    for (Buffer& buffer : written) buffer.elements = builder.freeze(buffer.elements);
    move_tile(written, down, across);
    return totals;
  }

  bool is_in_parallel_loop_ = false;
  int loops_around_ = 0;
  const Inst* reusing_ = nullptr;
  std::unordered_map<const Inst*, std::function<void()>> staged_;  // What stands for each access of a tile.
};

}  // namespace

bool orient_nests(const Unit& unit) {
  return rewrite_where<Orienter>(unit,
                                 [](const Inst& inst) { return inst.loop && contains_op(inst.body(), Op::kLoop); });
}

}  // namespace ksc::gpu
