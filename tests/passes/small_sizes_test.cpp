// How the optimiser learns that a parameter is a small tensor, and what it does with a small Jacobian.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kDoubled = R"(func @"f"(%v: [f]) -> ([f]) {
  %n: i = size %v
  %is_three: b = eq %n, 3
  BEFORE
  %w: [f] = loop.stack %n { (%i: i)
    %x: f = index %v, %i
    %y: f = add %x, %x
    yield %y
  }
  AFTER
  yield %w
})";

TEST_CASE("unroll-small: a size that is checked after its loop counts, unless something is printed in between") {
  const auto followed_by = [](std::string_view later) { return with(with(kDoubled, "BEFORE", ""), "AFTER", later); };
  const std::string check = "check.mismatch %is_three, 3, %n";
  CHECK(count(after({opt::unroll_small}, followed_by(check), {{sample({3})}, {sample({2})}}), "loop") == 0);
  CHECK(count(after({opt::unroll_small}, followed_by("")), "loop") == 1);
  CHECK(count(after({opt::unroll_small}, followed_by("print 1\n" + check)), "loop") == 1);
}

TEST_CASE("simplify: an assert states a size") {
  const std::string text = with(with(kDoubled, "BEFORE", "check.assert %is_three"), "AFTER", "");
  CHECK(count(after({opt::simplify}, text, {{sample({3})}, {sample({2})}}), "loop.stack 3") == 1);
}

const char* const kRows = R"(func @"f"(%x: f) -> ([f], [f]) {
  %values: [f], %slopes: [f] = loop.stack.stack 2 { (%i: i)
    %value: f, %slope: f = reverse @"pick" %x, %i, 1f
    yield %value, %slope
  }
  yield %values, %slopes
}
func @"pick"(%x: f, %row: i) -> (f) {
  %a: f = sin %x
  %b: f = mul %a, %x
  %both: [f] = literal %a, %b
  %picked: f = index %both, %row
  yield %picked
})";

TEST_CASE("unroll-rows: the rows of a small Jacobian need no guards") {
  const std::string text = after({opt::unroll_rows}, kRows, {{2}});
  CHECK(count(text, "loop") == 0);
  CHECK(count(text, "reverse @") == 2);
  CHECK(count(after({differentiate}, kRows), "guarded_mul") > 0);
  CHECK(count(after({opt::unroll_rows, differentiate}, kRows), "guarded_mul") == 0);
}

}  // namespace
}  // namespace ksc::test
