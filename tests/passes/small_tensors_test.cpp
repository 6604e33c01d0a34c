// The passes that make scalars of small vectors and matrices.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kStepping = R"(func @"f"(%x: f, %n: i) -> ([f]) {
  %start: [f] = literal %x, 2f, 3f
  %last: [f] = loop %n, %start { (%i: i, %v: [f])
    %next: [f] = loop.stack 3 { (%k: i)
      %old: f = index %v, %k
      %new: f = sin %old
      yield %new
    }
    yield %next
  }
  yield %last
})";

TEST_CASE("unroll-small: a loop carries the elements of a 3-vector") {
  const std::string text = after({opt::unroll_small, opt::unroll_small}, kStepping, {{0.5, 0}, {0.5, 3}});
  CHECK(count(text, "loop") == 1);
  CHECK(count(text, "index") == 0);
  CHECK(count(text, "literal") == 1);
}

TEST_CASE("unroll-small: a long loop stays") {
  const std::string text = after({opt::unroll_small}, R"(func @"f"(%x: f) -> ([f]) {
  %v: [f] = loop.stack 64 { (%k: i)
    %y: f = to_float %k
    yield %y
  }
  yield %v
})");
  CHECK(count(text, "loop") == 1);
}

const char* const kBatch = R"(func @"f"(%m: [.f]) -> ([f]) {
  %count: i = size %m
  %n: i = size(1) %m
  %wider: i = add %n, 1
  %is_large: b = is_large %n
  %all: [f] = loop.stack %count { (%i: i)
    %y: f = if %is_large {
      %z: f = to_float %i
      %w: f = exp %z
      yield %w
    } {
      %sum: f = loop.sum %wider { (%k: i)
        %x: f = to_float %k
        yield %x
      }
      yield %sum
    }
    yield %y
  }
  yield %all
})";

TEST_CASE("choose-libraries: a batch has a version for each small size, with all that follows from that size") {
  const std::string text = after({opt::choose_libraries}, kBatch, {{sample({2, 3})}, {sample({2, 7})}});
  CHECK(count(text, "is_large") == 0);
  CHECK(count(text, "exp") == 1);
  for (const char* known : {"loop.sum 3", "loop.sum 4", "loop.sum 5"}) CHECK(count(text, known) == 1);
}

}  // namespace
}  // namespace ksc::test
