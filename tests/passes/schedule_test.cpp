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

TEST_CASE("threads: a heavy sample is divided too, in case it is the only one") {
  const std::string text = R"(func @"f"(%batch: i, %n: i) -> (f) {
  %total: f = loop.sum %batch { (%b: i)
    %rows: &[f] = allocate %n
    loop %n { (%i: i)
      %row: f = loop.sum %n { (%j: i)
        %sum: f = loop.sum %j { (%k: i)
          %at: i = add %i, %k
          %x: f = to_float %at
          yield %x
        }
        yield %sum
      }
      store %rows, %i, %row
    }
    %frozen: [f] = freeze %rows
    %one: f = index %frozen, %b
    yield %one
  }
  yield %total
})";
  CHECK(count(after({cpu::spread_over_threads}, text, {{std::int64_t{1}, std::int64_t{50}}}), "loop.threads") == 2);
}

TEST_CASE("hoist-transposes: a matrix that each step would stage is transposed before the first") {
  const std::string text = R"(func @"f"(%m: [.f], %steps: i) -> (f) {
  %n: i = size %m
  %width: i = size(1) %m
  %total: f = loop.sum %steps { (%t: i)
    %time: f = to_float %t
    %all: f = loop.sum.lanes(1) %n { (%i: i)
      %row: [f] = index %m, %i
      %sum: f = loop.sum %width { (%j: i)
        %x: f = index %row, %j
        %term: f = max %x, %time
        yield %term
      }
      %square: f = mul %sum, %sum
      yield %square
    }
    yield %all
  }
  yield %total
})";
  const std::vector<Data> calls = {{sample({5, 3}), std::int64_t{4}}, {sample({5, 3}), std::int64_t{0}}};
  CHECK(depth_of(after({cpu::hoist_transposes}, text, calls), "allocate") == 0);
  CHECK(count(after({cpu::hoist_transposes}, with(text, "sum %steps", "sum 2")), "allocate") == 0);
  CHECK(count(after({cpu::hoist_transposes}, with(text, "sum %width", "sum %t")), "allocate") == 0);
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

TEST_CASE("choose-lanes: long rows that are read several times are not staged") {
  CHECK(count(after({cpu::bufferize, cpu::choose_lanes}, kShiftedRows), ".lanes") == 3);
}

TEST_CASE("prefetch-rows: the heaviest of several passes fetch the next row of each matrix") {
  const std::string text =
      after({cpu::bufferize, cpu::choose_lanes, cpu::prefetch_rows}, kShiftedRows, {{sample({2, 1000})}});
  CHECK(count(text, "prefetch") == 2);
  CHECK(text.find("loop.sum") < text.find("prefetch"));
  CHECK(text.find("prefetch") < text.find("exp"));
  CHECK(count(after({cpu::bufferize, cpu::choose_lanes, cpu::prefetch_rows}, kRowSums), "prefetch") == 0);
}

TEST_CASE("prefetch-rows: a row that is looked up is fetched even for a lone pass") {
  const char* const text = R"(func @"f"(%a: [.f], %rows: [i]) -> ([.f]) {
  %n: i = size %rows
  %b: [.f] = loop.stack(1000) %n { (%i: i)
    %at: i = index %rows, %i
    %row: [f] = index %a, %at
    %twice: [f] = loop.stack 1000 { (%j: i)
      %x: f = index %row, %j
      %y: f = add %x, %x
      yield %y
    }
    yield %twice
  }
  yield %b
})";
  const std::vector<Data> calls = {{sample({3, 1000}), tensor({2, 0})}};
  CHECK(count(after({cpu::bufferize, cpu::choose_lanes, cpu::prefetch_rows}, text, calls), "prefetch") == 1);
}

TEST_CASE("rematerialize: a difference is found again, and an exponential is stored") {
  const std::vector<Data> calls = {{sample({2, 1000})}};
  CHECK(count(after({cpu::rematerialize}, kShiftedRows, calls), "stack.sum") == 0);
  const std::string costly = with(kShiftedRows, "yield %gap, %e", "yield %e, %e");
  CHECK(count(after({cpu::rematerialize}, costly, calls), "stack.sum") == 1);
}

}  // namespace
}  // namespace ksc::test
