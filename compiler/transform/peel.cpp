#include "transform/peel.h"

namespace ksc::transform {

using namespace ir;

Values peel(Builder& builder, Value count, Value at, ValueSpan initial, std::span<const Output> totals,
            const RunRange& before, const RunRange& after) {
  const Values first = before({Value::integer(0), at}, initial);
  const Value rest = builder.sub(count, at);
  if (rest.is_integer(0)) return first;
  Values results = after({at, rest}, ValueSpan(first).first(initial.size()));
  for (std::size_t k = initial.size(); const Output& total : totals) {
    results[k] = builder.scalar(prim_of(total.combine), {first[k], results[k]});
    ++k;
  }
  return results;
}

void peel(Rewriter& rewriter, Pieces& pieces, Value at, const RunRange& before) {
  const auto plainly = [&](Range range, ValueSpan state) { return pieces.run(range, state); };
  pieces.finish(peel(rewriter.builder, pieces.count(), at, pieces.initial(), pieces.totals(), before, plainly));
}

}  // namespace ksc::transform
