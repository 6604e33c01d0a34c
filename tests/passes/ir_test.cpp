// The IR's text form and verifier, and the evaluator that the other tests rely on.
#include "harness.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "support/error.h"

namespace ksc::test {
namespace {

const char* const kAccumulated = R"(func @"f"(%0: [f], %1: i) -> ([f]) {
  %2: &[f] = zeros %1
  loop %1 { (%3: i)
    %4: f = index %0, %3
    %5: b = lt %4, 0f
    if %5 {
      add_to %2, %3, %4
    } {
      add_to %2, %3, 1.5f
    }
  }
  %6: [f] = freeze %2
  yield %6
}
)";

TEST_CASE("the text form reads back as it was written") {
  CHECK(ir::to_string(ir::parse(kAccumulated)) == kAccumulated);
}

TEST_CASE("the verifier refuses broken IR") {
  const auto verify = [](const std::string& body) {
    ir::verify(ir::parse("func @\"f\"(%0: f, %1: b) -> (f) {\n" + body + "}\n"));
  };
  CHECK_NOTHROW(verify("yield %0\n"));
  CHECK_THROWS_AS(verify("%2: f = add %0, 1\nyield %2\n"), InternalError);
  CHECK_THROWS_AS(verify("if %1 {\n%2: f = neg %0\n} {\n}\nyield %2\n"), InternalError);
  CHECK_THROWS_AS(verify("%2: &[f] = zeros 1\n%3: [f] = freeze %2\nadd_to %2, 0, %0\nyield %0\n"), InternalError);
}

TEST_CASE("the evaluator tells a wrong result, an unguarded read and an uncleared accumulator") {
  const Datum v = tensor({-2, 3});
  CHECK(results_of(kAccumulated, {v, 2}) == Data{tensor({-2, 1.5})});
  CHECK(results_of(kAccumulated, {v, 2}) != Data{tensor({-2, 1.501})});
  CHECK(results_of(kAccumulated, {v, 2}) != Data{tensor({-2})});
  CHECK_THROWS_AS(results_of(kAccumulated, {v, 3}), std::logic_error);
  CHECK(results_of(with(kAccumulated, "zeros", "allocate"), {v, 2}) == Data{tensor({NAN, NAN})});
}

TEST_CASE("the evaluator carries, stacks and reduces, and gives nothing after a failed check") {
  const char* const text = R"(func @"f"(%n: i) -> (i, [i], i, i) {
  %ok: b = le 0, %n
  check.size %ok, %n
  %last: i, %all: [i], %sum: i, %most: i = loop.stack.sum.max %n, 1 { (%i: i, %x: i)
    %twice: i = mul %x, 2
    yield %twice, %x, %x, %i
  }
  yield %last, %all, %sum, %most
})";
  CHECK(results_of(text, {3}) == Data{8, tensor({1, 2, 4}), 7, 2});
  CHECK(results_of(text, {-1}).empty());
}

}  // namespace
}  // namespace ksc::test
