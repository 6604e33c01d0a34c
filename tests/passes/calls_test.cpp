// The passes that move code into and out of functions.
#include <fmt/core.h>

#include "gpu/passes.h"
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// Adds x up in that many nested loops, of n steps each.
std::string nest(int depth) {
  std::string body = "%s0: f = mul %x, %x";
  for (int k = 0; k < depth; ++k)
    body = fmt::format("%s{}: f = loop.sum %n {{ (%i: i)\n{}\nyield %s{} }}", k + 1, body, k);
  return fmt::format("func @\"f\"(%n: i, %x: f) -> (f) {{\n{}\nyield %s{} }}", body, depth);
}

TEST_CASE("outline: a very deep nest is cut into functions") {
  const std::string text = after({opt::outline_deep_regions}, nest(70), {{1, 3}, {0, 3}});
  CHECK(count(text, "func") == 3);
  CHECK(count(text, "loop") == 70);
}

TEST_CASE("outline: a nest of ordinary depth stays whole") {
  CHECK(count(after({opt::outline_deep_regions}, nest(32)), "func") == 1);
}

// Calls a function once outside a loop and once inside.
const std::string kCaller = R"(func @"f"(%n: i, %x: f) -> (f) {
  %first: f = call @"g" %n, %x
  %sum: f = loop.sum %n { (%i: i)
    %y: f = call @"g" %i, %first
    yield %y
  }
  yield %sum
}
)";

const char* const kRecursive = R"(func @"g"(%n: i, %x: f) -> (f) {
  %done: b = le %n, 0
  %r: f = if %done { yield %x } {
    %m: i = sub %n, 1
    %y: f = call @"g" %m, %x
    %z: f = sin %y
    yield %z
  }
  yield %r
})";

// A function that takes that many sines in a row.
std::string sines(int length) {
  std::string body = "%k: f = to_float %n\n%s0: f = add %x, %k\n";
  for (int k = 0; k < length; ++k) body += fmt::format("%s{}: f = sin %s{}\n", k + 1, k);
  return fmt::format("func @\"g\"(%n: i, %x: f) -> (f) {{\n{}yield %s{} }}", body, length);
}

TEST_CASE("inline: a small function is copied to each call") {
  const std::string text = after({opt::inline_calls}, kCaller + sines(1), {{3, 0.5}});
  CHECK(count(text, "call") == 0);
  CHECK(count(text, "sin") == 2);
}

TEST_CASE("inline: a recursive function stays, and so does a large one with two callers") {
  CHECK(count(after({opt::inline_calls}, kCaller + kRecursive), "call") == 3);
  CHECK(count(after({opt::inline_calls}, kCaller + sines(300)), "call") == 2);
}

TEST_CASE("inline-into-loops: even a large function is copied into a loop, and only there") {
  const std::string text = after({gpu::inline_into_loops}, kCaller + sines(300), {{3, 0.5}});
  CHECK(count(text, "call") == 1);
  CHECK(depth_of(text, "call") == 0);
}

TEST_CASE("inline-into-loops: a recursive function stays") {
  CHECK(count(after({gpu::inline_into_loops}, kCaller + kRecursive), "call") == 3);
}

}  // namespace
}  // namespace ksc::test
