// A loop that goes over each row several times waits for memory in the first pass and in the last, and leaves memory
// idle between them. So its heaviest passes fetch the next rows:
//
//   loop n { i:                                    loop n { i:
//     m = loop.max k { j: x[i][j] }                  m = loop.max k { j: x[i][j] }
//     s = loop.sum k { j:                    =>      s = loop.sum k { j: prefetch x[i + 1][j], y[i + 1][j]
//       exp(x[i][j] - m) }                             exp(x[i][j] - m) }
//     loop k { j: store y[i], j, ... } }             loop k { j: store y[i], j, ... } }
//
// The hardware cannot guess a row that is looked up, so that is fetched even for a lone pass.
#include <algorithm>

#include "analysis/access.h"
#include "analysis/cost.h"
#include "cpu/passes.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

// A matrix of which each iteration takes the next row.
struct Stream {
  Value matrix;
  Affine row;
  Value lookups{};  // If not null, the matrix's row is the element of this at `row`.

  bool operator==(const Stream&) const = default;
};

// By the pass that is to fetch them.
using Streams = std::unordered_map<const Inst*, std::vector<Stream>>;

std::optional<Stream> stream_of(const Touch& touch, const Inst& rows, const Inst& pass) {
  const Type type = touch.tensor.type();
  if (touch.positions.size() != 2 || touch.positions.back() != pass.index() || type.axes != 2 || !type.is_dense() ||
      !type.holds_floats() || is_inside(touch.tensor, rows))
    return std::nullopt;
  const Inst* lookup = def_if(touch.positions.front(), Op::kIndex);
  if (lookup != nullptr && (is_inside(lookup->operands[0], rows) || is_inside(lookup->result(), pass)))
    return std::nullopt;
  const Affine row = affine(lookup != nullptr ? lookup->operands[1] : touch.positions.front());
  return constant_step(row, rows) == 1 && is_invariant(without(row, rows), rows)
             ? std::optional(Stream{touch.tensor, row, lookup != nullptr ? lookup->operands[0] : Value()})
             : std::nullopt;
}

void find_streams(const Inst& rows, Streams& found) {
  if (!rows.is_parallel() || !rows.is_at(Level::kSequential)) return;
  Loops passes;
  std::ranges::copy_if(rows.body().insts, std::back_inserter(passes), [](const Inst* inst) {
    return inst->is_at(Level::kLanes) && !contains_op(inst->body(), Op::kLoop);
  });
  if (passes.empty()) return;
  const auto cost = [](const Inst* pass) { return estimate_cost(pass->body(), 1); };
  const Value length = std::ranges::max(passes, {}, cost)->count();
  std::erase_if(passes, [&](const Inst* pass) { return pass->count() != length; });
  const auto room = [&](const Inst* pass) {
    return cost(pass) / static_cast<double>(1 + (found.contains(pass) ? found.at(pass).size() : 0));
  };
  std::vector<Stream> streams;
  for (const Inst* pass : passes) {
    for (const Touch& touch : find_touches(*pass, rows.index().depth() - 1)) {
      const std::optional<Stream> stream = stream_of(touch, rows, *pass);
      if (!stream || (!stream->lookups && passes.size() == 1) || std::ranges::count(streams, *stream) > 0) continue;
      if (streams.size() == tuning.nests.most_prefetched) return;
      streams.push_back(*stream);
      found[stream->lookups ? pass : std::ranges::max(passes, {}, room)].push_back(*stream);
    }
  }
}

class Prefetcher : public Rewriter {
 public:
  Prefetcher(Builder& target, const Streams& streams) : Rewriter(target), streams_(streams) { builder.hoists = true; }

 private:
  // A longer row would be gone before its turn, so then the fetch is of the row at hand.
  Value start_of_next(const Stream& stream) {
    const Value length = builder.size(map(stream.matrix), 1);
    const Value fits = builder.le(length, Value::integer(tuning.nests.longest_prefetched));
    const Value row = emit(*this, stream.row);
    const Value next = builder.add(row, builder.select(fits, Value::integer(1), Value::integer(0)));
    if (!stream.lookups) return builder.mul(next, length);
    const Value lookups = map(stream.lookups);
    const Value last = builder.sub(builder.size(lookups), Value::integer(1));
    return builder.mul(builder.index(lookups, builder.min(next, last)), length);
  }

  void visit(const Inst& inst) override {
    const auto found = streams_.find(&inst);
    if (found == streams_.end()) return copy(inst);
    Values starts;
    for (const Stream& stream : found->second) starts.push_back(start_of_next(stream));
    const auto body = [&](Value index, ValueSpan) {
      for (std::size_t k = 0; const Stream& stream : found->second)
        builder.emit({.op = Op::kPrefetch}, {map(stream.matrix), builder.add(starts[k++], index)}, std::span<Type>());
      return iterate(inst, index, {});
    };
    bind_all(inst.results, builder.loop(map(inst.count()), {}, body, form_of(inst)));
  }

  const Streams& streams_;
};

}  // namespace

bool prefetch_rows(const Unit& unit) {
  rewrite_by_plan<Prefetcher>(unit, [](const Function& function) {
    Streams streams;
    walk(function.body, [&](const Inst& inst) { find_streams(inst, streams); });
    return streams;
  });
  return false;
}

}  // namespace ksc::cpu
