// The passes that move work out of loops, and into branches.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kShiftedSum = R"(func @"f"(%v: [f], %trips: i) -> (f) {
  %n: i = size %v
  %sum: f = loop.sum %trips { (%i: i)
    %j: i = add %i, 1
    %ok: b = in_range %j, %n
    check.index %ok, %j, %n
    %x: f = index %v, %j
    yield %x
  }
  yield %sum
})";

const std::vector<Data> kTrips = {{sample({0}), 0}, {sample({4}), 2}, {sample({4}), 3}, {sample({4}), 4}};

TEST_CASE("hoist: the check of an affine index becomes checks of its two ends") {
  const std::string text = after({opt::hoist_invariants}, kShiftedSum, kTrips);
  CHECK(count(text, "check") == 2);
  CHECK(text.rfind("check") < text.find("loop"));
}

TEST_CASE("hoist: a check stays if its index is not affine, or the loop prints") {
  CHECK(depth_of(after({opt::hoist_invariants}, with(kShiftedSum, "add %i, 1", "mul %i, %i"), kTrips), "check") == 1);
  CHECK(depth_of(after({opt::hoist_invariants}, with(kShiftedSum, "yield %x", "print %x\nyield %x")), "check") == 1);
}

TEST_CASE("hoist: an invariant inner loop runs once, and only if the outer one runs") {
  const std::string text = after({opt::hoist_invariants}, R"(func @"f"(%v: [f], %trips: i) -> ([f]) {
  %all: [f] = loop.stack %trips { (%i: i)
    %sum: f = loop.sum 4 { (%j: i)
      %x: f = index %v, %j
      yield %x
    }
    yield %sum
  }
  yield %all
})",
                                 kTrips);
  CHECK(text.find("loop.sum") < text.find("loop.stack"));
}

// The load of v[i] does not vary in the inner loop, but is in range only if that loop runs.
const char* const kInvariantLoad = R"(func @"f"(%v: [f], %rows: i, %columns: i) -> (f) {
  %total: f = loop.sum %rows { (%i: i)
    %most: f = loop.max %columns { (%j: i)
      %x: f = index %v, %i
      %k: f = to_float %j
      %y: f = mul %x, %k
      yield %y
    }
    yield %most
  }
  yield %total
})";

TEST_CASE("hoist-loads: a load that hoist leaves moves out, behind a test that the loop runs") {
  const std::string early = after({opt::hoist_invariants}, kInvariantLoad);
  CHECK(early.find("index") > early.find("loop.max"));
  const std::string text = after({opt::hoist_loads}, kInvariantLoad, {{sample({2}), 2, 3}, {sample({0}), 2, 0}});
  CHECK(text.find("index") < text.find("loop.max"));
  CHECK(count(text, "if ") == 1);
}

TEST_CASE("hoist-loads: a load that varies stays") {
  const std::string text = after({opt::hoist_loads}, with(kInvariantLoad, "%v, %i", "%v, %j"));
  CHECK(text.find("index") > text.find("loop.max"));
}

const char* const kUsedByOneBranch = R"(func @"f"(%v: [f], %wanted: b) -> (f) {
  %n: i = size %v
  %sum: f = loop.sum %n { (%i: i)
    %x: f = index %v, %i
    yield %x
  }
  %r: f = if %wanted {
    %y: f = exp %sum
    yield %y
  } { yield 0f }
  yield %r
})";

TEST_CASE("sink: a loop moves into the one branch that uses it") {
  CHECK(depth_of(after({opt::sink_loops}, kUsedByOneBranch, {{sample({3}), true}, {sample({3}), false}}), "loop") == 1);
}

TEST_CASE("sink: a loop stays if both branches use it, or it asserts") {
  CHECK(depth_of(after({opt::sink_loops}, with(kUsedByOneBranch, "yield 0f", "yield %sum")), "loop") == 0);
  const std::string asserting = with(kUsedByOneBranch, "yield %x", "%ok: b = lt %i, 2\ncheck.assert %ok\nyield %x");
  CHECK(depth_of(after({opt::sink_loops}, asserting, {{sample({3}), false}}), "loop") == 0);
}

}  // namespace
}  // namespace ksc::test
