// How the optimiser learns that a parameter is a small tensor.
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

}  // namespace
}  // namespace ksc::test
