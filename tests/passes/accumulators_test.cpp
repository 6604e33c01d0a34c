// The passes that make fewer additions to accumulators, or none.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// Runs the statements for each element x of v, at index i.
std::string accumulating(const char* statements) {
  return with(R"(func @"f"(%v: [f], %k: i) -> ([f]) {
  %n: i = size %v
  %sums: &[f] = zeros %n
  loop %n { (%i: i)
    %x: f = index %v, %i
    STATEMENTS
  }
  %frozen: [f] = freeze %sums
  yield %frozen
})",
              "STATEMENTS", statements);
}

const std::vector<Data> kCalls = {{sample({0}), 0}, {sample({4}), 2}};

const char* const kDelta = R"(%is_it: b = eq %i, %k
    %term: f = select %is_it, %x, 0f
    add_to %sums, %i, %term)";

TEST_CASE("collapse-deltas: only the step that adds anything runs, if it is in range") {
  const Datum v = sample({4});
  const std::string text = after({opt::collapse_deltas}, accumulating(kDelta), {{v, -1}, {v, 2}, {v, 4}});
  CHECK(count(text, "loop") == 0);
  CHECK(count(text, "add_to") == 1);
}

TEST_CASE("collapse-deltas: a loop stays if its other steps add something, or assert") {
  CHECK(count(after({opt::collapse_deltas}, with(accumulating(kDelta), "0f", "1f")), "loop") == 1);
  const std::string asserting = with(accumulating(kDelta), "add_to", "%ok: b = lt %x, 9f\ncheck.assert %ok\nadd_to");
  CHECK(count(after({opt::collapse_deltas}, asserting), "loop") == 1);
}

TEST_CASE("lift-adds: what a loop adds at one address is summed, and added only if the loop runs") {
  const std::string text = after({opt::lift_adds}, accumulating("add_to %sums, %k, %x"), kCalls);
  CHECK(count(text, "loop.sum") == 1);
  CHECK(text.find("add_to") > text.find("yield"));
}

TEST_CASE("lift-adds: both sides of a branch share one addition") {
  const std::string text = after({opt::lift_adds}, accumulating(R"(%negative: b = lt %x, 0f
    if %negative { add_to %sums, %i, %x } { add_to %sums, %i, 1.5f })"),
                                 kCalls);
  CHECK(count(text, "add_to") == 1);
  CHECK(depth_of(text, "add_to") == 1);
}

TEST_CASE("lift-adds: an addition whose address varies stays in its loop") {
  const std::string text = after({opt::lift_adds}, accumulating("add_to %sums, %i, %x"), kCalls);
  CHECK(count(text, "loop.sum") == 0);
  CHECK(depth_of(text, "add_to") == 1);
}

TEST_CASE("dissolve-accumulators: one that each step fills once becomes the loop's result") {
  const std::string text =
      after({opt::dissolve_accumulators}, accumulating("%y: f = sin %x\nadd_to %sums, %i, %y"), kCalls);
  CHECK(count(text, "zeros") + count(text, "add_to") == 0);
  CHECK(count(text, "loop.stack") == 1);
}

TEST_CASE("dissolve-accumulators: one that steps share stays") {
  const std::string text =
      after({opt::dissolve_accumulators}, accumulating("%half: i = div %i, 2\nadd_to %sums, %half, %x"), kCalls);
  CHECK(count(text, "zeros") == 1);
  CHECK(count(text, "add_to") == 1);
}

TEST_CASE("dissolve-accumulators: a matrix with a few points in one row needs no memory of its own") {
  const std::string text = after({opt::dissolve_accumulators}, R"(func @"f"(%n: i, %k: i) -> ([.f]) {
  %sums: &[.f] = zeros %n, 3
  %row: &[f] = index %sums, %k
  add_to %row, 0, 1.5f
  add_to %row, 2, 2.5f
  %frozen: [.f] = freeze %sums
  yield %frozen
})",
                                 {{4, 2}});
  CHECK(count(text, "add_to") == 0);
}

}  // namespace
}  // namespace ksc::test
