// Derivatives, against values worked out by hand.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kGradient = R"(func @"f"(%v: [f]) -> (f, [f]) {
  %value: f, %dv: [f] = reverse @"g" %v, 1f
  yield %value, %dv
}
)";

const std::string kSumOfSquares = R"(func @"g"(%v: [f]) -> (f) {
  %n: i = size %v
  %sum: f = loop.sum %n { (%i: i)
    %x: f = index %v, %i
    %square: f = mul %x, %x
    yield %square
  }
  yield %sum
})";

const std::string kProduct = R"(func @"g"(%v: [f]) -> (f) {
  %n: i = size %v
  %product: f = loop %n, 1f { (%i: i, %p: f)
    %x: f = index %v, %i
    %next: f = mul %p, %x
    yield %next
  }
  yield %product
})";

TEST_CASE("differentiate: the reverse of a parallel loop keeps no tape") {
  const std::string text = after({differentiate}, kGradient + kSumOfSquares);
  CHECK(count(text, "reverse @") == 0);
  CHECK(count(text, "stack") == 0);
  CHECK(results_of(text, {tensor({1, -2, 3})}) == Data{14, tensor({2, -4, 6})});
}

TEST_CASE("differentiate: the reverse of a fold stores its steps") {
  const std::string text = after({differentiate}, kGradient + kProduct);
  CHECK(count(text, "stack") == 1);
  CHECK(results_of(text, {tensor({2, 0, 5})}) == Data{0, tensor({0, 10, 0})});
}

TEST_CASE("differentiate: forward mode takes a tangent through the same loop") {
  const std::string text = after({differentiate}, R"(func @"f"(%v: [f], %dv: [f]) -> (f, f) {
  %value: f, %slope: f = forward @"g" %v, %dv
  yield %value, %slope
}
)" + kProduct);
  CHECK(count(text, "loop") == 1);
  CHECK(results_of(text, {tensor({2, 3}), tensor({1, 10})}) == Data{6, 23});
}

TEST_CASE("differentiate: nothing flows back through stop_gradient") {
  const std::string stopped =
      with(kSumOfSquares, "%square: f = mul %x, %x", "%c: f = stop_gradient %x\n%square: f = mul %x, %c");
  CHECK(results_of(after({differentiate}, kGradient + stopped), {tensor({1, -2})}) == Data{5, tensor({1, -2})});
}

TEST_CASE("differentiate: a function that no derivative names is left as it is") {
  CHECK(after({differentiate}, kProduct) == after({opt::simplify}, kProduct));
}

}  // namespace
}  // namespace ksc::test
