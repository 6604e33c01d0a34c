// The passes that give tensors their storage.
#include "cpu/passes.h"
#include "harness.h"

namespace ksc::test {
namespace {

TEST_CASE("bufferize: each row of a matrix is made in its place") {
  const std::string text = after({cpu::bufferize}, R"(func @"f"(%v: [f]) -> ([.f]) {
  %n: i = size %v
  %m: [.f] = loop.stack(%n) %n { (%i: i)
    %row: [f] = loop.stack %n { (%j: i)
      %x: f = index %v, %i
      %y: f = index %v, %j
      %difference: f = sub %x, %y
      yield %difference
    }
    yield %row
  }
  yield %m
})",
                                 {{sample({0})}, {sample({3})}});
  CHECK(count(text, "stack") == 0);
  CHECK(count(text, "allocate") == 1);
  CHECK(count(text, "store") == 1);
}

TEST_CASE("bufferize: a literal of literals is stored once") {
  const std::string text = after({cpu::bufferize}, R"(func @"f"(%x: f) -> ([.f]) {
  %a: [f] = literal %x, 1f
  %b: [f] = literal 2f, %x
  %m: [.f] = literal %a, %b
  yield %m
})",
                                 {{5}});
  CHECK(count(text, "allocate") == 1);
  CHECK(count(text, "store") == 4);
}

const char* const kChoiceOfLiterals = R"(func @"f"(%x: f, %first: b) -> ([f]) {
  %v: [f] = if %first {
    %a: [f] = literal %x, 1f
    yield %a
  } {
    %b: [f] = literal 2f, %x
    yield %b
  }
  yield %v
})";

TEST_CASE("bufferize: two branches share storage only if their sizes agree") {
  const std::vector<Data> calls = {{5, true}, {5, false}};
  CHECK(count(after({cpu::bufferize}, kChoiceOfLiterals, calls), "allocate") == 1);
  CHECK(count(after({cpu::bufferize}, with(kChoiceOfLiterals, "2f, %x", "%x"), calls), "allocate") == 2);
}

TEST_CASE("bufferize: rows of zeros that take a few additions are cleared all at once") {
  const std::string rows = R"(func @"f"(%v: [f], %width: i) -> ([.f]) {
  %n: i = size %v
  %m: [.f] = loop.stack(%width) %n { (%i: i)
    %x: f = index %v, %i
    %sums: &[f] = zeros %width
    loop 2 { (%j: i)
      add_to %sums, %j, %x
    }
    %row: [f] = freeze %sums
    yield %row
  }
  yield %m
})";
  const std::vector<Data> calls = {{sample({3}), 4}};
  CHECK(depth_of(after({cpu::bufferize}, rows, calls), "zeros") == 0);
  CHECK(count(after({cpu::bufferize}, with(rows, "loop 2", "loop %width"), calls), "zeros") == 0);
}

const char* const kFilledThenAdded = R"(func @"f"(%v: [f], %k: i) -> ([f]) {
  %n: i = size %v
  %sums: &[f] = zeros %n
  loop %n { (%i: i)
    %x: f = index %v, %i
    add_to %sums, %i, %x
  }
  add_to %sums, %k, 1f
  %frozen: [f] = freeze %sums
  yield %frozen
})";

const std::vector<Data> kCalls = {{sample({4}), 2}};

TEST_CASE("skip-clearing: a first loop that reaches every element stores, and later writes still add") {
  const std::string text = after({cpu::skip_clearing}, kFilledThenAdded, kCalls);
  CHECK(count(text, "zeros") == 0);
  CHECK(count(text, "store") == 1);
  CHECK(count(text, "add_to") == 1);
}

TEST_CASE("skip-clearing: the zeros stay if the loop is shorter, or is not the first to write") {
  CHECK(count(after({cpu::skip_clearing}, with(kFilledThenAdded, "loop %n", "loop %k"), kCalls), "zeros") == 1);
  const std::string written = with(kFilledThenAdded, "loop %n", "add_to %sums, 0, 1f\nloop %n");
  CHECK(count(after({cpu::skip_clearing}, written, kCalls), "zeros") == 1);
}

}  // namespace
}  // namespace ksc::test
