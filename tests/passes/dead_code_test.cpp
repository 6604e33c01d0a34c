// The passes that remove what nothing needs.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kUnusedLoop = R"(func @"f"(%v: [f]) -> (i) {
  %n: i = size %v
  %unused: f = loop.sum %n { (%i: i)
    %x: f = index %v, %i
    %ok: b = lt %i, 9
    EFFECT
    yield %x
  }
  yield %n
})";

TEST_CASE("remove-dead-code: a loop loses the states and outputs that nothing needs") {
  const std::string text = after({opt::remove_dead_code}, R"(func @"f"(%n: i, %x: f) -> (f) {
  %used: f, %unused: f, %tape: [f] = loop.stack %n, %x, %x { (%i: i, %a: f, %b: f)
    %c: f = sin %a
    %d: f = exp %b
    yield %c, %d, %a
  }
  yield %used
})",
                                 {{3, 0.5}});
  CHECK(count(text, "loop") == 1);
  CHECK(count(text, "stack") + count(text, "exp") == 0);
}

TEST_CASE("remove-dead-code: a bounds check goes with its loop, but an assertion or a print keeps the loop") {
  const auto loops = [](const char* effect) {
    return count(after({opt::remove_dead_code}, with(kUnusedLoop, "EFFECT", effect)), "loop");
  };
  CHECK(loops("check.index %ok, %i, 9") == 0);
  CHECK(loops("check.assert %ok") == 1);
  CHECK(loops("print %x") == 1);
}

TEST_CASE("remove-dead-code: additions live only as long as their accumulator is read") {
  const char* const text = R"(func @"f"(%v: [f]) -> ([f]) {
  %sums: &[f] = zeros 1
  add_to %sums, 0, 2f
  %frozen: [f] = freeze %sums
  yield RESULT
})";
  CHECK(count(after({opt::remove_dead_code}, with(text, "RESULT", "%v")), "add_to") == 0);
  CHECK(count(after({opt::remove_dead_code}, with(text, "RESULT", "%frozen"), {{sample({2})}}), "add_to") == 1);
}

const char* const kTwoResults = R"(func @"f"(%x: f, %y: f) -> (f) {
  %a: f, %b: f = call @"g" %x, %y
  %sum: f = add %a, OTHER
  yield %sum
}
func @"g"(%x: f, %y: f) -> (f, f) {
  %a: f = sin %x
  %b: f = exp %y
  yield %a, %b
})";

TEST_CASE("prune: a result goes with the parameter that only it needs, but an entry keeps its signature") {
  const std::string text = after({opt::prune_signatures}, with(kTwoResults, "OTHER", "1f"), {{1, 2}});
  CHECK(count(text, "exp") == 0);
  CHECK(count(text, R"(@"g"(%0: f) -> (f))") == 1);
  CHECK(count(text, R"(@"f"(%0: f, %1: f) -> (f))") == 1);
}

TEST_CASE("prune: what a caller uses stays") {
  const std::string text = after({opt::prune_signatures}, with(kTwoResults, "OTHER", "%b"), {{1, 2}});
  CHECK(count(text, R"(@"g"(%0: f, %1: f) -> (f, f))") == 1);
}

}  // namespace
}  // namespace ksc::test
