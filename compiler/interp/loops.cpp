#include "interp/loops.h"

#include <algorithm>
#include <chrono>

#include "interp/algebra.h"
#include "interp/float_operations.h"
#include "interp/indexing.h"
#include "interp/tensors.h"

namespace ksc::interp::loops {

using types::Type;

Routine build(Context&, std::vector<Datum> operands, Type) {
  const Sizes sizes = to_sizes(operands[0]);
  std::vector<Datum> elements = room_for(sizes);
  for (std::size_t k = 0, count = element_count(sizes); k < count; ++k) {
    elements.push_back(co_await Apply(operands[1], index_at(sizes, k)));
  }
  co_return Datum::tensor(sizes, std::move(elements));
}

Routine sum_build(Context& context, std::vector<Datum> operands, Type result) {
  const Sizes sizes = to_sizes(operands[0]);
  Sum sum(context);
  for (std::size_t k = 0, count = element_count(sizes); k < count; ++k) {
    sum.add(co_await Apply(operands[1], index_at(sizes, k)));
  }
  co_return sum.total(result);
}

Routine fold(Context&, std::vector<Datum> operands, Type) {
  Datum state = operands[1];
  for (std::size_t k = 0, count = operands[2].items().size(); k < count; ++k) {
    state = co_await Apply(operands[0], Datum::pair(state, operands[2][k]));
  }
  co_return state;
}

Routine scan(Context&, std::vector<Datum> operands, Type) {
  Datum state = operands[1];
  std::vector<Datum> states;
  for (std::size_t k = 0, count = operands[2].items().size(); k < count; ++k) {
    state = co_await Apply(operands[0], Datum::pair(state, operands[2][k]));
    states.push_back(state);
  }
  co_return Datum::vec(std::move(states));
}

Routine iterate(Context&, std::vector<Datum> operands, Type) {
  Datum state = operands[2];
  for (std::int64_t k = 0; k < operands[0].integer(); ++k) {
    state = co_await Apply(operands[1], Datum::pair(state, Datum::integer(k)));
  }
  co_return state;
}

Routine repeat_while(Context&, std::vector<Datum> operands, Type) {
  Datum state = operands[2];
  while (true) {
    const Datum goes_on = co_await Apply(operands[0], state);
    if (!goes_on.boolean()) co_return state;
    state = co_await Apply(operands[1], state);
  }
}

Routine map(Context&, std::vector<Datum> operands, Type) {
  const Datum& tensor = operands[1];
  std::vector<Datum> results = room_for(tensor.sizes());
  for (std::size_t k = 0, count = tensor.items().size(); k < count; ++k) {
    results.push_back(co_await Apply(operands[0], tensor[k]));
  }
  co_return tensor.with_items(std::move(results));
}

Routine map2(Context&, std::vector<Datum> operands, Type) {
  const Datum &left = operands[1], &right = operands[2];
  check_same_sizes(left, right);
  std::vector<Datum> results = room_for(left.sizes());
  for (std::size_t k = 0; k < left.items().size(); ++k) {
    results.push_back(co_await Apply(operands[0], Datum::pair(left[k], right[k])));
  }
  co_return left.with_items(std::move(results));
}

Routine diag(Context&, std::vector<Datum> operands, Type) {
  std::vector<Datum> rows = room_for(to_sizes(operands[0]));
  for (std::int64_t row = 0; row < operands[0].integer(); ++row) {
    const Datum element = co_await Apply(operands[2], Datum::integer(row));
    rows.push_back(delta_vec(operands[1], Datum::integer(row), element));
  }
  co_return Datum::vec(std::move(rows));
}

Routine build_from_sparse(Context& context, std::vector<Datum> operands, Type result) {
  Bins bins(context, zero_with_sizes_of(result, operands[0]));
  const Sizes sizes = to_sizes(operands[1]);
  for (std::size_t k = 0, count = element_count(sizes); k < count; ++k) {
    const Datum entry = co_await Apply(operands[2], index_at(sizes, k));
    bins.add(entry[0], entry[1]);
  }
  co_return bins.totals();
}

Routine build_from_sparse_tupled(Context& context, std::vector<Datum> operands, Type result) {
  const Datum zeros = zero_with_sizes_of(result, operands[0]);
  std::vector<Bins> bins;
  for (const Datum& tensor : zeros.items()) bins.emplace_back(context, tensor);
  const Sizes sizes = to_sizes(operands[1]);
  for (std::size_t k = 0, count = element_count(sizes); k < count; ++k) {
    const Datum entries = co_await Apply(operands[2], index_at(sizes, k));
    for (std::size_t part = 0; part < bins.size(); ++part) bins[part].add(entries[part][0], entries[part][1]);
  }
  co_return rebuild(zeros, [&](std::size_t part) { return bins[part].totals(); });
}

Routine check(Context& context, std::vector<Datum> operands, Type) {
  const Datum &function = operands[0], &reverse = operands[1], &s = operands[2], &ds = operands[3], &dt = operands[4];
  const Datum before = co_await Apply(function, s);
  const Datum after = co_await Apply(function, add_tangent(context, s, ds));
  const Datum gradient = co_await Apply(reverse, Datum::pair(s, dt));
  const Datum measured = dot(context, add_tangent(context, after, negate(context, before)), dt);
  const Datum predicted = dot(context, gradient, ds);
  const auto magnitude = [&](const Datum& x) { return compute(context, kAbs, x); };
  co_return compute(context, kDiv, magnitude(compute(context, kSub, measured, predicted)),
                    compute(context, kAdd, magnitude(measured), magnitude(predicted)));
}

Routine bench(Context& context, std::vector<Datum> operands, Type) {
  using Clock = std::chrono::steady_clock;
  constexpr int kMaxRuns = 10'000;
  const auto deadline = Clock::now() + std::chrono::milliseconds(500);
  auto least = Clock::duration::max();
  for (int run = 0; run == 0 || (run < kMaxRuns && Clock::now() < deadline); ++run) {
    const auto start = Clock::now();
    co_await Apply(operands[0], Datum());
    least = std::min(least, Clock::now() - start);
  }
  co_return Datum::floating(context.to_float(std::chrono::duration<double, std::micro>(least).count()));
}

}  // namespace ksc::interp::loops
