// The policies that reshape nests other than matrix products.
#include "cpu/passes.h"
#include "harness.h"
#include "nests.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kFlat = R"(func @"f"(%x: [f], %y: [f], %given: i) -> ([f]) {
  %n: i = size %x
  %m: i = size %y
  %count: i = mul %n, %m
  %flat: [f] = loop.stack %count { (%k: i)
    %i: i = div %k, %m
    %j: i = mod %k, %m
    %a: f = index %x, %i
    %b: f = index %y, %j
    %product: f = mul %a, %b
    yield %product
  }
  yield %flat
})";

TEST_CASE("delinearize: a flat loop over whole rows becomes a nest, however the remainder is written") {
  const std::vector<Data> calls = {{sample({3}), sample({4}), 0}, {sample({3}), sample({0}), 0}};
  for (const char* remainder : {"%j: i = mod %k, %m", "%whole: i = mul %i, %m\n%j: i = sub %k, %whole"}) {
    const std::string text = after({opt::delinearize}, with(kFlat, "%j: i = mod %k, %m", remainder), calls);
    CHECK(count(text, "loop") == 2);
    CHECK(count(text, "div") + count(text, "mod") + count(text, "sub") == 0);
  }
}

TEST_CASE("delinearize: a last short row is peeled off, and a divisor may be negative") {
  const std::string text = after({opt::delinearize}, with(kFlat, "stack %count", "stack %given"),
                                 {{sample({3}), sample({4}), 10}, {sample({3}), sample({4}), 3}});
  CHECK(count(text, "loop") == 3);
  std::string signs = with(with(kFlat, "%k, %m", "%k, %given"), "index %x, %i", "to_float %i");
  signs = with(signs, "index %y, %j", "to_float %j");
  CHECK(count(after({opt::delinearize}, signs, {{sample({3}), sample({4}), -5}, {sample({3}), sample({4}), 5}}),
              "mod") == 0);
  CHECK(count(after({opt::delinearize}, with(signs, "%k, %given", "%k, 7")), "loop") == 1);
}

TEST_CASE("hoist-parts: the result of an inner loop that does not vary is found once") {
  const std::string both = R"(func @"f"(%v: [f]) -> ([f]) {
  %n: i = size %v
  %all: [f] = loop.stack %n { (%i: i)
    %scale: f = index %v, %i
    %fixed: f, %moving: f = loop.sum.sum %n { (%j: i)
      %x: f = index %v, %j
      %e: f = exp %x
      %s: f = mul %x, %scale
      yield %e, %s
    }
    %sum: f = add %fixed, %moving
    yield %sum
  }
  yield %all
})";
  const std::string text = after({opt::hoist_parts}, both, {{sample({0})}, {sample({4})}});
  CHECK(text.find("exp") < text.find("loop.stack"));
  CHECK(count(after({opt::hoist_parts}, with(both, "exp %x", "exp %scale")), "loop") == 2);
}

TEST_CASE("split-stencils: overlapping additions become sums, and a bad index is still an error") {
  const std::string text = after({opt::split_stencils, opt::lift_adds}, kReversedWindow,
                                 {{sample({5}), sample({3}), sample({7})},
                                  {sample({2}), sample({4}), sample({5})},
                                  {sample({5}), sample({3}), sample({6})}});
  CHECK(count(text, "loop.sum") == 2);
  const std::string apart = with(kReversedWindow, "%at: i = add %x, %d", "%far: i = mul %x, 9\n%at: i = add %far, %d");
  CHECK(count(after({opt::split_stencils}, apart), "loop") == 2);
}

TEST_CASE("split-stencils: the points of a stencil that is written out become one addition") {
  const std::string text = R"(func @"f"(%g: [f], %w: [f]) -> ([f]) {
  %n: i = size %g
  %m: i = size %w
  %total: &[f] = zeros %n
  loop %n { (%i: i)
    %x: f = index %g, %i
    add_to %total, %i, %x
    %inside: b = lt 1, %i
    if %inside {
      %ok: b = in_range %i, %m
      check.index %ok, %i, %m
      %y: f = index %w, %i
      %near: i = sub %i, 1
      add_to %total, %near, %y
      %far: i = sub %i, 2
      add_to %total, %far, %x
    } {
    }
  }
  %result: [f] = freeze %total
  yield %result
})";
  const std::vector<Data> calls = {{sample({5}), sample({5})}, {sample({5}), sample({4})}, {sample({2}), sample({0})}};
  // The other three are for when a check may fail.
  CHECK(count(after({opt::split_stencils}, text, calls), "add_to") == 1 + 3);
}

TEST_CASE("interchange: sums down columns go along a few rows at a time") {
  CHECK(count(after({cpu::interchange_loops}, kColumnSums, {{sample({19, 3})}}), "loop.sum.short") == 1);
  CHECK(count(after({cpu::interchange_loops}, kRowSums), "short") == 0);
}

TEST_CASE("stage-windows: a padded copy stands for the border, and an infinite weight still misses it") {
  const std::string text = after(
      {cpu::stage_windows}, kPaddedWindows,
      {{sample({6}), sample({2, 3})}, {sample({0}), sample({2, 3})}, {sample({4}), tensor({tensor({1, INFINITY})})}});
  CHECK(depth_of(text, "staging") == 0);
  CHECK(count(text, "loop.sum") == 2);
  CHECK(count(after({cpu::stage_windows}, with(kPaddedWindows, "sub %x, %d", "mul %x, %d")), "staging") == 0);
}

TEST_CASE("stage-windows: a nest that adds to an accumulator does so once, even after a NaN") {
  const std::string weights = R"(func @"f"(%v: [f], %g: [.f], %end: i) -> ([f]) {
  %n: i = size %v
  %rows: i = size %g
  %m: i = size(1) %g
  %total: &[f] = zeros 3
  loop %rows { (%r: i)
    %row: [f] = index %g, %r
    loop 3 { (%d: i)
      %sum: f = loop.sum %m { (%x: i)
        %at: i = add %x, %d
        %inside: b = lt %at, %end
        %term: f = if %inside {
          %ok: b = in_range %at, %n
          check.index %ok, %at, %n
          %a: f = index %v, %at
          %b: f = index %row, %x
          %product: f = mul %a, %b
          yield %product
        } {
          yield 0f
        }
        yield %term
      }
      add_to %total, %d, %sum
    }
  }
  %result: [f] = freeze %total
  yield %result
})";
  const std::vector<Data> calls = {{sample({5}), sample({2, 5}), 5},
                                   {sample({5}), sample({2, 5}), 6},
                                   {sample({2}), tensor({tensor({1, INFINITY})}), 2}};
  CHECK(count(after({cpu::stage_windows}, weights, calls), "staging") == 1);
  const std::string adds_inside = with(weights, "yield %term", "add_to %total, 0, 1f\nyield %term");
  CHECK(count(after({cpu::stage_windows}, adds_inside, calls), "staging") == 0);
}

TEST_CASE("jam-loops: output channels that read the same windows run together") {
  const std::string valid =
      with(with(kPaddedWindows, "%at: i = sub %x, %d", "%at: i = add %x, %d"), "le 0, %at", "le 0, 1");
  const std::string shorter = with(with(valid, "(%n) %channels", "(3) %channels"), "stack %n", "stack 3");
  const std::vector<Data> calls = {{sample({6}), sample({6, 3})}};
  CHECK(count(after({opt::simplify, cpu::bufferize, cpu::jam_loops}, shorter, calls), "loop.sum.sum.sum.sum") == 1);
  CHECK(count(after({cpu::bufferize, cpu::jam_loops}, kProduct), "sum.sum") == 0);
}

const char* const kBand = R"(func @"f"(%v: [f], %low: i, %end: i) -> (f) {
  %n: i = size %v
  %sum: f = loop.sum %n { (%i: i)
    %from: b = le %low, %i
    %past: b = le %end, %i
    %before: b = not %past
    %inside: b = and %from, %before
    %term: f = if %inside {
      %x: f = index %v, %i
      yield %x
    } {
      yield 0f
    }
    yield %term
  }
  yield %sum
})";

TEST_CASE("tighten-bounds: sums are permuted only for a mask that turns on one of them, and so come to rest") {
  const std::string masked = R"(func @"f"(%n: i, %p: i, %q: i) -> ([f]) {
  %all: [f] = loop.stack %n { (%i: i)
    %outer: f = loop.sum %p { (%a: i)
      %inner: f = loop.sum %q { (%b: i)
        %at: i = add %a, %b
        %here: b = eq %i, %at
        %x: f = to_float %a
        %term: f = select %here, %x, 0f
        yield %term
      }
      yield %inner
    }
    yield %outer
  }
  yield %all
})";
  const std::vector<Data> calls = {{4, 2, 3}};
  CHECK(depth_of(after({cpu::tighten_bounds}, masked, calls), "loop.sum %1") == 1);
  CHECK(depth_of(after({cpu::tighten_bounds}, with(masked, "add %a, %b", "add %b, 1"), calls), "loop.sum %1") == 2);
}

TEST_CASE("tighten-bounds: a guard on the index bounds the loop") {
  std::vector<Data> calls;
  for (const double low : {-3, 2, 9}) {
    for (const double end : {-1, 4, 12}) calls.push_back({sample({7}), low, end});
  }
  CHECK(count(after({cpu::tighten_bounds}, kBand, calls), "if ") == 0);
  CHECK(count(after({cpu::tighten_bounds}, with(kBand, "yield 0f", "yield 1f"), calls), "if ") == 1);
}

TEST_CASE("tighten-bounds: an invariant guard is tested outside, and one on the lanes stays") {
  const std::string fixed =
      with(with(kBand, "%from: b = le %low, %i\n", ""), "%sum: f", "%from: b = le %low, 3\n%sum: f");
  CHECK(depth_of(after({cpu::tighten_bounds}, fixed, {{sample({7}), 2, 5}, {sample({7}), 4, 5}}), "loop") == 1);
  CHECK(depth_of(after({cpu::tighten_bounds}, kPaddedWindows), "if ") == 3);
}

TEST_CASE("flip-triangles: the pairs after an index are counted from the far end") {
  const std::string pairs = R"(func @"f"(%v: [f]) -> (f) {
  %n: i = size %v
  %total: f = loop.sum %n { (%i: i)
    %rest: i = sub %n, %i
    %sum: f = loop.sum %rest { (%t: i)
      %j: i = add %i, %t
      %x: f = index %v, %j
      yield %x
    }
    yield %sum
  }
  yield %total
})";
  const std::string text = after({cpu::flip_triangles}, pairs, {{sample({5})}});
  CHECK(depth_of(text, "add") == 0);
  CHECK(depth_of(after({cpu::flip_triangles}, with(pairs, "sub %n, %i", "sub %n, 4")), "add") == 2);
}

const char* const kSoftmaxAverage = R"(func @"f"(%v: [f], %w: [f]) -> (f, f, f) {
  %n: i = size %v
  %top: f = loop.max %n { (%i: i)
    %x: f = index %v, %i
    yield %x
  }
  %total: f, %weighted: f = loop.sum.sum %n { (%j: i)
    %y: f = index %v, %j
    %gap: f = sub %y, %top
    %e: f = exp %gap
    %weight: f = index %w, %j
    %term: f = mul %e, %weight
    yield %e, %term
  }
  yield %top, %total, %weighted
})";

TEST_CASE("running-maxima: a maximum and its sums of exponentials are one reduction, whatever is masked out") {
  constexpr int kLong = 50'000;
  Data rising;
  Data masked(kLong, -INFINITY);
  while (rising.size() < kLong) rising.emplace_back(0.02 * static_cast<double>(rising.size()));
  const Datum hidden(masked);
  masked.back() = -900;
  const std::vector<Data> calls = {{sample({0}), sample({0})},
                                   {sample({5}), sample({5})},
                                   {Datum(rising), sample({kLong})},
                                   {Datum(masked), sample({kLong})},
                                   {hidden, sample({kLong})}};
  CHECK(depth_of(after({opt::fuse_running_maxima}, kSoftmaxAverage, calls), "loop.max") == 1);
  CHECK(count(after({opt::fuse_running_maxima, cpu::bufferize, cpu::spread_over_threads}, kSoftmaxAverage, calls),
              "threads") == 1);
  CHECK(depth_of(after({opt::fuse_running_maxima}, with(kSoftmaxAverage, "mul %e, %weight", "mul %e, %e")),
                 "loop.max") == 0);
  CHECK(depth_of(after({opt::fuse_running_maxima}, with(kSoftmaxAverage, "sub %y,", "sub 1f,")), "loop.max") == 0);
}

}  // namespace
}  // namespace ksc::test
