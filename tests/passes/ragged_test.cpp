// The passes that lay ragged tensors out flat, and the accumulators for their gradients.
#include "cpu/passes.h"
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// Row i has LENGTH elements, each ELEMENT.
std::string map_over_rows(std::string_view length, std::string_view element) {
  const std::string text = R"(func @"f"(%xs: [[f]], %v: [i]) -> ([[f]]) {
  %n: i = size %xs
  %ys: [[f]] = loop.stack %n { (%i: i)
    %x: [f] = index %xs, %i
    %m: i = size %x
    %shorter: i = sub %m, 1
    %given: i = index %v, %i
    %total: f = loop.sum %m { (%k: i)
      %term: f = index %x, %k
      yield %term
    }
    %rounded: i = to_int %total
    %y: [f] = loop.stack LENGTH { (%j: i)
      %a: f = index %x, %j
      %square: f = mul %a, %a
      %share: f = div %a, %total
      yield ELEMENT
    }
    yield %y
  }
  yield %ys
})";
  return with(with(text, "LENGTH", length), "ELEMENT", element);
}

std::string flattened(const std::string& text) { return after({cpu::bufferize, cpu::flatten_ragged}, text); }

TEST_CASE("flatten-ragged: a result with an argument's sizes shares its offsets") {
  const std::string text = flattened(map_over_rows("%m", "%share"));
  CHECK(count(text, "segment") == 2);
  CHECK(count(text, "allocate") == 1);
  CHECK(depth_of(text, "allocate") == 0);
  CHECK(count(text, "ragged") == 1);
}

TEST_CASE("flatten-ragged: other sizes are summed ahead of the loop") {
  for (const char* length : {"%shorter", "%given"}) {
    const std::string text = flattened(map_over_rows(length, "%square"));
    CHECK(count(text, "segment") == 2);
    CHECK(count(text, "zeros") == 1);
    CHECK(count(text, "allocate") == 1);
    CHECK(count(text, "&[[f]]") == 0);
  }
}

TEST_CASE("flatten-ragged: rows whose sizes only the body finds keep their boxes") {
  const std::string text = flattened(map_over_rows("%rounded", "%square"));
  CHECK(count(text, "&[[f]] = allocate") == 1);
  CHECK(count(text, "ragged") == 0);
}

// Adds 1 to the first scalar of row ROW, for each row.
const char* const kAccumulator = R"(func @"f"(%xs: [[f]]) -> ([[f]]) {
  %n: i = size %xs
  %sums: &[[f]] = zeros_like %xs
  loop %n { (%i: i)
    %row: &[f] = index %sums, ROW
    add_to %row, 0, 1f
  }
  %ys: [[f]] = freeze %sums
  yield %ys
})";

TEST_CASE("flatten-ragged: an accumulator is one tensor of zeros") {
  const std::string text = flattened(with(kAccumulator, "ROW", "0"));
  CHECK(count(text, "zeros_like") == 0);
  CHECK(count(text, "&[f] = zeros") == 1);
  CHECK(count(text, "&[f] = segment") == 1);
}

TEST_CASE("flatten-ragged: a deeper tensor has a table for each level, and boxes for a call") {
  const std::string text = flattened(R"(func @"f"(%xs: [[[f]]]) -> (f, i) {
  %matrix: [[f]] = index %xs, 0
  %row: [f] = index %matrix, 1
  %x: f = index %row, 2
  %n: i = call @"g" %xs
  yield %x, %n
}

func @"g"(%ys: [[[f]]]) -> (i) {
  %m: i = size %ys
  yield %m
})");
  CHECK(count(text, "(%0: [f], %1: [i], %2: [i])") == 1);
  CHECK(count(text, "segment") == 1);
  CHECK(count(text, "ragged") == 1);
}

TEST_CASE("flatten-ragged: rows whose sizes have all been compared share their offsets") {
  const std::string text = R"(func @"f"(%xs: [[f]], %ys: [[f]]) -> (f) {
  %n: i = size %xs
  %m: i = size %ys
  %same: b = eq %n, %m
  check.tangent %same, %n, %m
  loop %n { (%i: i)
    %x: [f] = index %xs, %i
    %y: [f] = index %ys, %i
    %a: i = size %x
    %b: i = size %y
    %alike: b = eq %a, %b
    check.FAILURE %alike, %a, %b
  }
  %row: [f] = index %ys, 5
  %first: f = index %row, 0
  yield %first
})";
  CHECK(count(after({cpu::flatten_ragged}, with(text, "FAILURE", "tangent")), "index %1, 5") == 1);
  CHECK(count(after({cpu::flatten_ragged}, with(text, "FAILURE", "mismatch")), "index %3, 5") == 1);
}

TEST_CASE("coalesce-rows: only a nest that treats all scalars alike becomes one loop") {
  const auto coalesced = [](std::string_view element) {
    return after({cpu::bufferize, cpu::flatten_ragged, cpu::coalesce_rows}, map_over_rows("%m", element));
  };
  CHECK(count(coalesced("%square"), "loop") == 1);
  CHECK(count(coalesced("%square"), "segment") == 0);
  CHECK(count(coalesced("%share"), "loop") == 3);
}

TEST_CASE("dissolve-accumulators: each iteration makes its own row of a ragged one") {
  const std::vector<Data> calls = {{tensor({tensor({1, 2}), tensor({3})})}};
  CHECK(count(after({opt::dissolve_accumulators}, with(kAccumulator, "ROW", "%i"), calls), "zeros_like") == 0);
  CHECK(count(after({opt::dissolve_accumulators}, with(kAccumulator, "ROW", "0"), calls), "zeros_like") == 1);
}

}  // namespace
}  // namespace ksc::test
