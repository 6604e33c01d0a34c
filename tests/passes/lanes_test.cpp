// The passes that spread a loop over SIMD lanes.
#include "cpu/passes.h"
#include "harness.h"

namespace ksc::test {
namespace {

TEST_CASE("vectorize: a vector loop has no branch, and a mask only in its tail") {
  const std::string text = after({cpu::bufferize, cpu::choose_lanes, cpu::vectorize}, R"(func @"f"(%v: [f]) -> ([f]) {
  %n: i = size %v
  %w: [f] = loop.stack %n { (%i: i)
    %x: f = index %v, %i
    %negative: b = lt %x, 0f
    %y: f = if %negative { yield %x } { yield 1.5f }
    yield %y
  }
  yield %w
})");
  CHECK(count(text, "store_lanes") == 2);
  CHECK(count(text, "first_lanes") == 1);
  CHECK(count(text, "if ") == 0);
}

}  // namespace
}  // namespace ksc::test
