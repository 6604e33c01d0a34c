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

#include "cpu/passes.h"
#include "cpu/work.h"
#include "ir/chunks.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// Work is in scalar additions.
constexpr double kWorkPerChunk = 10'000;
constexpr double kLeastChunks = 8;
constexpr std::int64_t kMostChunks = 256;
// With 32-bit Floats the copies also keep a long sum into one place accurate, and for that more of them are better.
constexpr std::int64_t kMostNarrowCopies = 4096;
// Copies are merged one at a time, so they must be a small part of the work, or else be only one.
constexpr double kWorkPerCopiedElement = 32;
constexpr double kLeastWorkPerCopiedElement = 4;
constexpr std::int64_t kWidestVector = 16;

// How one loop writes to the references from outside it.
class Writes {
 public:
  explicit Writes(const Inst& loop) : loop_(loop) {
    Values refs = free_values(loop);
    std::erase_if(refs, [](Value value) { return !value.type().is_ref; });
    walk(loop, [&](const Inst& inst) { note(inst); });
    std::erase_if(refs, [&](Value ref) { return stored_.contains(ref); });
    for (const Value ref : refs) {
      // Two views of one tensor may overlap, and so may any two that a caller passed.
      const auto may_overlap = [&](Value other) {
        return other != ref &&
               (root_of(other) == root_of(ref) || (root_of(other).def() == nullptr && root_of(ref).def() == nullptr));
      };
      if (scattered_.contains(ref) || std::ranges::any_of(refs, may_overlap)) shared.push_back(ref);
    }
  }

  Values shared;  // Those that two iterations may add to in one place.

 private:
  bool is_outside(Value value) const { return value.depth() < loop_.index().depth(); }

  void note(const Inst& inst) {
    for (const Value ref : inst.operands) {
      if (!ref.type().is_ref || inst.op == Op::kSize) continue;
      Value outer = ref;
      while (!is_outside(outer) && def_if(outer, Op::kIndex) != nullptr) outer = outer.def()->operands[0];
      if (inst.op == Op::kStore) stored_.insert(outer);
      if (is_outside(ref) && !is_own_row(inst, ref)) scattered_.insert(ref);
    }
  }

  // Whether it stays within the block of rows that this iteration was cut.
  bool is_in_own_block(const Linear& row) const {
    return row.terms.size() == 2 && row.constant == 0 && std::ranges::any_of(row.terms, [&](const auto& term) {
             const Inst* inner = loop_of_index(term.first);
             const std::optional<Chunk> block = inner != nullptr ? Chunk::of(inner->count()) : std::nullopt;
             return block && term.second == 1 && row.factor(block->first) == 1 && block->is_numbered_by(loop_.index());
           });
  }

  bool is_own_row(const Inst& inst, Value ref) {
    if (inst.op != Op::kIndex && inst.op != Op::kAddTo && inst.op != Op::kStore) return false;
    const Linear row = Linear::of(inst.operands[1]);
    const Linear gap = row - rows_.try_emplace(ref, row).first->second;
    const auto is_fixed = [&](const auto& term) { return term.first == loop_.index() || is_outside(term.first); };
    const bool is_own =
        is_in_own_block(row) || (row.factor(loop_.index()) != 0 && std::ranges::all_of(row.terms, is_fixed));
    return is_own && gap.terms.empty() && gap.constant == 0;
  }

  const Inst& loop_;
  ValueSet stored_;
  ValueSet scattered_;
  ValueMap<Linear> rows_;
};

class Threader : public Rewriter {
 public:
  Threader(Builder& target, const CallGraph& graph, bool is_recursive)
      : Rewriter(target), graph_(graph), repeats_(is_recursive) {
    builder.hoists = true;
  }

 private:
  Value count_chunks(const Inst& loop, Value work, std::int64_t most, const Values& shared) {
    Value wanted =
        builder.min(builder.mul(work, builder.number(1 / kWorkPerChunk)), builder.number(static_cast<double>(most)));
    Value elements;
    for (const Value ref : shared) {
      const Value own = estimate_elements(builder, map(ref));
      elements = elements ? builder.add(elements, own) : builder.add(own, builder.number(1));
    }
    if (elements) {
      const Value each = builder.div(work, elements);
      const Value pair =
          builder.min(builder.mul(each, builder.number(1 / kLeastWorkPerCopiedElement)), builder.number(2));
      wanted = builder.min(wanted, builder.max(builder.mul(each, builder.number(1 / kWorkPerCopiedElement)), pair));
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
          1, loop.loop->registers * kWidestVector * 32 / builder.module().arithmetic.float_bits));
      const Value length =
          builder.mul(ceiling(builder, ceiling(builder, count, count_chunks(loop, work, most, shared)), step), step);
      return Values{ceiling(builder, count, length), length};
    };
    const Values both = builder.branch(builder.le(builder.number(kWorkPerChunk * kLeastChunks), work), several, [&] {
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
    const std::int64_t most =
        !shared.empty() && builder.module().arithmetic.float_bits == 32 ? kMostNarrowCopies : kMostChunks;
    const auto [chunks, length] = cut(loop, work, most, shared);
    const Values originals = map_all(shared);
    Values parts;
    for (const Value result : loop.results)
      parts.push_back(
          builder.allocate(result.type().stacked(true), {most == kMostChunks ? Value::integer(most) : chunks}));

    const auto run_chunk = [&, length = length](Value chunk, ValueSpan) {
      Values copies;
      for (std::size_t k = 0; k < shared.size(); ++k) {
        const Value needs_copy = builder.both(builder.is_positive(chunk), exists(builder, originals[k]));
        copies.push_back(zeros_if(needs_copy, originals[k]));
        bind(shared[k], builder.select(needs_copy, copies[k], originals[k]));
      }
      const Chunk piece = Chunk::cut(builder, map(loop.count()), length, chunk);
      const auto body = [&](Value step, ValueSpan) { return iterate(loop, builder.add(piece.first, step), {}); };
      const Values sums = builder.loop(piece.count, {}, body, form_of(loop));
      for (std::size_t k = 0; k < parts.size(); ++k) builder.store(parts[k], chunk, sums[k]);
      for (std::size_t k = 0; k < shared.size(); ++k)
        builder.emit({.op = Op::kMerge}, {originals[k], builder.freeze(copies[k])}, std::span<Type>());
      return Iteration();
    };
    const Inst* outer = std::exchange(threaded_, &loop);
    builder.loop(chunks, {}, run_chunk, {.is_threaded = true});
    threaded_ = outer;

    bind_all(shared, originals);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Value all = builder.freeze(parts[k]);
      bind(loop.results[k], reduce(builder, loop.loop->outputs[k].combine, chunks,
                                   [&](Value chunk) { return builder.index(all, chunk); }));
    }
  }

  // Empty if nothing stands in the way.
  std::string obstacle(const Inst& loop, const Values& shared) const {
    if (graph_.recurses(loop)) return "it calls a recursive function, and a worker's stack is small";
    const auto has_records = [](Value value) { return value.type().scalar == Scalar::kRecord; };
    const bool adds_records =
        std::ranges::any_of(shared, has_records) || std::ranges::any_of(loop.results, has_records);
    return adds_records ? "it adds up the records of calls" : "";
  }

  bool try_threads(const Inst& loop) {
    // Inside something that repeats, a flat loop is seldom long enough to repay the test of its length.
    if (loop.is_sequential() || graph_.prints(loop) ||
        (repeats_ && !contains_op(loop.body(), Op::kLoop) && !contains_op(loop, Op::kCall)))
      return false;
    const Value work = estimate_work(builder, *this, loop);
    if (work.is_constant() && work.as_number() < kWorkPerChunk * kLeastChunks) return false;
    const Writes writes(loop);
    if (const std::string reason = obstacle(loop, writes.shared); !reason.empty()) {
      builder.remark(loop.origin, "not threaded: " + reason, true);
      return false;
    }
    builder.remark(loop.origin, writes.shared.empty() ? "threaded when large"
                                                      : "threaded when large, each chunk adding into its own copy");
    split(loop, work, writes.shared);
    return true;
  }

  // A few heavy iterations make one tile, which would leave all threads but one idle.
  bool is_heavy_part_of_tile(const Inst& loop) const {
    const std::optional<Chunk> tile = Chunk::of(loop.count());
    return tile && tile->is_numbered_by(threaded_->index()) && contains_op(loop, Op::kAddProduct);
  }

  void visit(const Inst& inst) override {
    if (inst.op != Op::kLoop || is_in_lanes_) return copy(inst);
    const bool was_in_lanes = std::exchange(is_in_lanes_, inst.loop->registers > 0);
    if ((threaded_ != nullptr && !is_heavy_part_of_tile(inst)) || !try_threads(inst)) {
      const bool repeated = std::exchange(repeats_, true);
      copy(inst);
      repeats_ = repeated;
    }
    is_in_lanes_ = was_in_lanes;
  }

  const CallGraph& graph_;
  bool repeats_;
  bool is_in_lanes_ = false;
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
