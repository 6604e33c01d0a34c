// The passes that give loops their levels, and allocations their spaces.
#include "cpu/passes.h"
#include "harness.h"
#include "nests.h"

namespace ksc::test {
namespace {

TEST_CASE("choose-lanes: a nest over rows of unknown length is compiled both ways") {
  const std::string text =
      after({cpu::bufferize, cpu::choose_lanes}, kRowSums, {{sample({40, 3})}, {sample({2, 300})}});
  CHECK(count(text, ".lanes") == 2);
  CHECK(depth_of(text, ".lanes") == 1);
  CHECK(count(after({cpu::bufferize, cpu::choose_lanes}, with(kRowSums, "loop.sum %m", "loop.sum 1000")), ".lanes") ==
        1);
}

const char* const kScatter = R"(func @"f"(%v: [f]) -> ([f]) {
  %n: i = size %v
  %twice: i = add %n, %n
  %sums: &[f] = zeros %twice
  loop %n { (%i: i)
    %x: f = index %v, %i
    %e: f = exp %x
    %even: i = mul %i, 2
    %odd: i = add %even, 1
    add_to %sums, %even, %e
    add_to %sums, %odd, %x
  }
  %frozen: [f] = freeze %sums
  yield %frozen
})";

TEST_CASE("threads: chunks add into copies only where two iterations may meet") {
  const std::vector<Data> calls = {{sample({0})}, {sample({5})}, {sample({6000})}};
  const std::string apart = after({cpu::spread_over_threads}, kScatter, calls);
  CHECK(count(apart, "loop.threads") == 1);
  CHECK(count(apart, "merge") == 0);
  CHECK(count(after({cpu::spread_over_threads}, with(kScatter, "mul %i, 2", "mul %i, 1"), calls), "merge") == 1);
  CHECK(count(after({cpu::spread_over_threads}, with(kScatter, "loop %n", "loop 4")), "threads") == 0);
  CHECK(count(after({cpu::spread_over_threads}, with(kScatter, "loop %n", "loop.lanes(1) 100")), "threads") == 0);
}

TEST_CASE("place-buffers: what is small is on the stack, and only what escapes is on the heap") {
  const std::string text = R"(func @"f"(%n: i) -> (f, [f]) {
  %a: &[f] = zeros 8
  %b: &[f] = zeros %n
  %c: &[f] = zeros 8
  %small: [f] = freeze %a
  %large: [f] = freeze %b
  %result: [f] = freeze %c
  %x: f = index %small, 0
  %y: f = index %large, 0
  %sum: f = add %x, %y
  yield %sum, %result
})";
  const std::string placed = after({cpu::place_buffers}, text);
  CHECK(count(placed, "zeros.local 8") == 1);
  CHECK(count(placed, "zeros.arena") == 1);
  CHECK(count(placed, "zeros 8") == 1);
}

}  // namespace
}  // namespace ksc::test
