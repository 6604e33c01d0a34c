// The passes that look at one instruction at a time.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

TEST_CASE("simplify: a check goes only if the loop proves it") {
  const char* const text = R"(func @"f"(%v: [f]) -> (f) {
  %n: i = size %v
  %fewer: i = sub %n, 1
  %sum: f = loop.sum TRIPS { (%i: i)
    %j: i = add %i, 1
    %ok: b = in_range %j, %n
    check.index %ok, %j, %n
    %x: f = index %v, %j
    yield %x
  }
  yield %sum
})";
  const std::vector<Data> calls = {{sample({0})}, {sample({4})}};
  CHECK(count(after({opt::simplify}, with(text, "TRIPS", "%fewer"), calls), "check") == 0);
  CHECK(count(after({opt::simplify}, with(text, "TRIPS", "%n"), calls), "check") == 1);
}

TEST_CASE("simplify: a sum that may have wrapped proves nothing") {
  const std::string text = after({opt::simplify}, R"(func @"f"(%v: [f], %i: i) -> (f) {
  %n: i = size %v
  %next: i = add %i, 1
  %below: b = lt %next, %n
  %above: b = le 0, %i
  check.assert %below
  check.assert %above
  %ok: b = in_range %i, %n
  check.index %ok, %i, %n
  %x: f = index %v, %i
  yield %x
})");
  CHECK(count(text, "check.index") == 1);
}

TEST_CASE("simplify: small powers become products, and what IEEE 754 forbids is not folded") {
  const std::string text = after({opt::simplify}, R"(func @"f"(%x: f) -> (f, f, f, f) {
  %a: f = pow_int %x, 3
  %b: f = mul %x, 0f
  %c: f = sub %x, %x
  %d: f = add %x, 0f
  yield %a, %b, %c, %d
})",
                                 {{-1.5}, {INFINITY}});
  CHECK(count(text, "pow") == 0);
  CHECK(count(text, "mul") == 3);
  CHECK(count(text, "sub") + count(text, "add") == 2);
}

const char* const kQuotient = R"(func @"f"(%x: f) -> (f) {
  %q: f = div %x, 3f
  %y: f = exp %q
  yield %y
})";

TEST_CASE("relax-divisions: a quotient that only feeds an approximation becomes a product") {
  const std::string text = after({opt::relax_divisions}, kQuotient, {{2}});
  CHECK(count(text, "div") == 0);
  CHECK(count(text, "mul") == 1);
}

TEST_CASE("relax-divisions: a quotient stays if its bits show, or its reciprocal would be subnormal") {
  CHECK(count(after({opt::relax_divisions}, with(kQuotient, "exp", "sqrt")), "div") == 1);
  CHECK(count(after({opt::relax_divisions}, with(kQuotient, "yield %y", "yield %q")), "div") == 1);
  CHECK(count(after({opt::relax_divisions}, with(kQuotient, "3f", "3e38f")), "div") == 1);
}

TEST_CASE("erase-marks: only the values remain") {
  const std::string text = after({opt::erase_derivative_marks}, R"(func @"f"(%x: f) -> (f) {
  %a: f = stop_gradient %x
  %smooth: f = tanh %x
  %b: f = surrogate %a, %smooth
  %c: f = checkpoint {
    %y: f = sin %b
    yield %y
  }
  yield %c
})",
                                 {{2}});
  CHECK(count(text, " = ") == 1);
  CHECK(count(text, "sin") == 1);
}

TEST_CASE("erase-marks: a checkpoint that makes a tensor stays") {
  const std::string text = after({opt::erase_derivative_marks}, R"(func @"f"(%x: f) -> ([f]) {
  %r: [f] = checkpoint {
    %v: [f] = literal %x, 1f
    yield %v
  }
  yield %r
})");
  CHECK(count(text, "checkpoint") == 1);
}

const char* const kSumOfLogs = R"(func @"f"(%v: [f]) -> (f) {
  %n: i = size %v
  %sum: f = loop.sum %n { (%i: i)
    %x: f = index %v, %i
    %y: f = log %x
    yield %y
  }
  yield %sum
})";

TEST_CASE("check-nans: an operation or a sum that makes a NaN stops the program") {
  const std::string text = after({opt::check_nans}, kSumOfLogs);
  CHECK(count(text, "`log` gave NaN") == 1);
  CHECK(count(text, "`sum` gave NaN") == 1);
  CHECK(results_of(text, {tensor({1, -1})}).empty());
  CHECK(results_of(text, {tensor({0, INFINITY})}).empty());
}

TEST_CASE("check-nans: an infinity, and a NaN that is only passed on, do not") {
  const std::string text = after({opt::check_nans}, kSumOfLogs);
  CHECK(results_of(text, {tensor({1, 0})}) == Data{-INFINITY});
  CHECK(results_of(text, {tensor({1, NAN})}) == Data{NAN});
}

}  // namespace
}  // namespace ksc::test
