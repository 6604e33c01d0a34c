// The passes that turn recursion into loops, or into fewer calls.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kTailRecursive = R"(func @"f"(%n: i, %x: f) -> (f) {
  %done: b = le %n, 0
  %r: f = if %done { yield %x } {
    %m: i = sub %n, 1
    %y: f = sin %x
    %z: f = call @"f" %m, %y
    yield %z
  }
  yield %r
})";

const char* const kEvenAndOdd = R"(func @"even"(%n: i) -> (b) {
  %done: b = le %n, 0
  %r: b = if %done { yield true } {
    %m: i = sub %n, 1
    %z: b = call @"odd" %m
    yield %z
  }
  yield %r
}
func @"odd"(%n: i) -> (b) {
  %done: b = le %n, 0
  %r: b = if %done { yield false } {
    %m: i = sub %n, 1
    %z: b = call @"even" %m
    yield %z
  }
  yield %r
})";

// Its steps do not commute, so the way back up must take them in order.
const char* const kLinear = R"(func @"f"(%n: i, %x: f) -> (f) {
  %done: b = le %n, 0
  %r: f = if %done { yield %x } {
    %m: i = sub %n, 1
    %y: f = call @"f" %m, %x
    %k: f = to_float %n
    %z: f = sub %k, %y
    yield %z
  }
  yield %r
})";

const char* const kFibonacci = R"(func @"f"(%n: i) -> (i) {
  %done: b = lt %n, 2
  %r: i = if %done { yield %n } {
    %p: i = sub %n, 1
    %q: i = sub %n, 2
    %a: i = call @"f" %p
    %b: i = call @"f" %q
    %sum: i = add %a, %b
    yield %sum
  }
  yield %r
})";

TEST_CASE("loop-simple-tail-calls: a function that ends by calling itself becomes a loop") {
  const std::string text = after({opt::loop_simple_tail_calls}, kTailRecursive, {{0, 1}, {4, 1}});
  CHECK(count(text, "call") == 0);
  CHECK(count(text, "loop.conditional") == 1);
}

TEST_CASE("loop-simple-tail-calls: mutual recursion waits until after differentiation") {
  CHECK(count(after({opt::loop_simple_tail_calls}, kEvenAndOdd), "loop") == 0);
}

TEST_CASE("loop-tail-calls: functions that end by calling each other share one loop") {
  const std::string text = after({opt::loop_tail_calls}, kEvenAndOdd, {{0}, {1}, {6}, {7}});
  CHECK(count(text, "loop.conditional") == 1);
  CHECK(count(text, "call") == 1);
  CHECK(depth_of(text, "call") == 0);
}

TEST_CASE("loop-tail-calls: a call with work after it stays") {
  CHECK(count(after({opt::loop_tail_calls}, kLinear), "loop") == 0);
}

TEST_CASE("loop-linear-recursion: one call with work after it becomes loops down and back up") {
  const std::string text = after({opt::loop_linear_recursion}, kLinear, {{0, 0.5}, {1, 0.5}, {4, 0.5}});
  CHECK(count(text, "call") == 0);
  CHECK(count(text, "loop") == 3);
}

TEST_CASE("loop-linear-recursion: two calls stay, and so does a way down that prints") {
  CHECK(count(after({opt::loop_linear_recursion}, kFibonacci), "loop") == 0);
  CHECK(count(after({opt::loop_linear_recursion}, with(kLinear, "%m: i =", "print %n\n%m: i =")), "loop") == 0);
}

TEST_CASE("unroll-recursion: a recursion that branches is inlined into itself, and tests before each call") {
  const std::string text = after({opt::unroll_recursion}, kFibonacci, {{0}, {2}, {3}, {9}});
  CHECK(count(text, "call") == 4);
  CHECK(depth_of(text, "call") == 3);
}

TEST_CASE("unroll-recursion: a recursion that does not branch stays") {
  const std::string text = after({opt::unroll_recursion}, kLinear);
  CHECK(count(text, "call") == 1);
  CHECK(depth_of(text, "call") == 1);
}

}  // namespace
}  // namespace ksc::test
