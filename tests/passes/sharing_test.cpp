// The passes that do equal work once.
#include "cpu/passes.h"
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const char* const kTwoSums = R"(func @"f"(%v: [f]) -> (f, f) {
  %n: i = size %v
  %a: f = loop.sum %n { (%i: i)
    %x: f = index %v, %i
    yield %x
  }
  %b: f = loop.sum %n { (%j: i)
    %y: f = index %v, %j
    yield %y
  }
  yield %a, %b
})";

TEST_CASE("share-regions: equal loops run once") {
  CHECK(count(after({opt::share_regions}, kTwoSums, {{sample({4})}}), "loop") == 1);
}

TEST_CASE("share-regions: loops that combine differently, or that print, both run") {
  CHECK(count(after({opt::share_regions}, with(kTwoSums, "%b: f = loop.sum", "%b: f = loop.max")), "loop") == 2);
  CHECK(count(after({opt::share_regions}, with(kTwoSums, "    yield", "print 1\nyield")), "loop") == 2);
}

const char* const kTwoBranches = R"(func @"f"(%x: f, %y: f, %c: b, %d: b) -> (f, f) {
  %a: f = if %c {
    %s: f = sin %x
    %p: f = mul %s, %y
    yield %p
  } {
    %e: f = exp %x
    yield %e
  }
  %b: f = if %c {
    %t: f = sin %x
    %q: f = add %t, %y
    yield %q
  } {
    %g: f = exp %x
    yield %g
  }
  yield %a, %b
})";
const std::vector<Data> kEachWay = {{1, 2, true, false}, {1, 2, false, true}};

TEST_CASE("share-regions: equal branches run once") {
  CHECK(count(after({opt::share_regions}, with(kTwoBranches, "add %t", "mul %t"), kEachWay), "sin") == 1);
  CHECK(count(after({opt::share_regions}, kTwoBranches, kEachWay), "sin") == 2);
}

TEST_CASE("share-regions: accumulators that are given the same are one") {
  const char* const text = R"(func @"f"(%v: [f]) -> ([f], [f]) {
  %n: i = size %v
  %a: &[f] = zeros 2
  %b: &[f] = zeros 2
  loop %n { (%i: i)
    %x: f = index %v, %i
    %half: i = mod %i, 2
    add_to %a, %half, %x
    add_to %b, %half, %x
  }
  %first: [f] = freeze %a
  %second: [f] = freeze %b
  yield %first, %second
})";
  const auto accumulators = [&](const char* addition) {
    return count(after({opt::share_regions}, with(text, "add_to %b, %half, %x", addition), {{sample({5})}}), "zeros");
  };
  CHECK(accumulators("add_to %b, %half, %x") == 1);
  CHECK(accumulators("add_to %b, 0, %x") == 2);
  CHECK(accumulators("add_to %b, %half, %x\nadd_to %b, %half, %x") == 2);
  CHECK(accumulators("loop 2 { (%j: i)\nadd_to %b, %half, %x\n}") == 2);
}

TEST_CASE("share-branches: a branch hands on what a later one on its condition would repeat") {
  const std::string text = after({opt::share_branches}, kTwoBranches, kEachWay);
  CHECK(count(text, "sin") == 1);
  CHECK(count(text, "exp") == 1);
}

TEST_CASE("share-branches: nothing passes to another condition, or to the other side") {
  CHECK(count(after({opt::share_branches}, with(kTwoBranches, "%b: f = if %c", "%b: f = if %d"), kEachWay), "sin") ==
        2);
  const std::string crossed = with(with(kTwoBranches, "%t: f = sin", "%t: f = exp"), "%g: f = exp", "%g: f = sin");
  CHECK(count(after({opt::share_branches}, crossed, kEachWay), "sin") == 2);
}

const char* const kFoldAndTape = R"(func @"f"(%n: i, %x: f) -> (f, [f]) {
  %a: f = loop %n, %x { (%i: i, %s: f)
    %next: f = sin %s
    yield %next
  }
  %b: f, %tape: [f] = loop.stack %n, %x { (%j: i, %t: f)
    %after: f = sin %t
    yield %after, %t
  }
  yield %a, %tape
})";

TEST_CASE("share-folds: a fold that stores its steps stands for one that does not") {
  const std::string text = after({opt::share_folds}, kFoldAndTape, {{0, 1}, {4, 1}});
  CHECK(count(text, "loop") == 1);
  CHECK(count(text, "loop.stack") == 1);
}

TEST_CASE("share-folds: folds with other steps or other checks both run") {
  CHECK(count(after({opt::share_folds}, with(kFoldAndTape, "sin %t", "cos %t")), "loop") == 2);
  const std::string checked = with(kFoldAndTape, "yield %next", "%ok: b = lt %i, 3\ncheck.assert %ok\nyield %next");
  CHECK(count(after({opt::share_folds}, checked, {{4, 1}}), "loop") == 2);
}

const char* const kSoftmaxOfRows = R"(func @"f"(%m: [.f]) -> ([.f]) {
  %rows: i = size %m
  %n: i = size(1) %m
  %all: [.f] = loop.stack(%n) %rows { (%r: i)
    %v: [f] = index %m, %r
    %total: f = loop.sum %n { (%i: i)
      %x: f = index %v, %i
      %e: f = exp %x
      yield %e
    }
    %row: [f] = loop.stack %n { (%j: i)
      %y: f = index %v, %j
      %again: f = exp %y
      %q: f = div %again, %total
      yield %q
    }
    yield %row
  }
  yield %all
})";

TEST_CASE("keep-values: a softmax takes each exponential once") {
  const std::string text = after({cpu::keep_costly_values}, kSoftmaxOfRows, {{sample({2, 3})}});
  CHECK(count(text, "exp") == 1);
  CHECK(count(text, "loop.sum.stack") == 1);
}

TEST_CASE("keep-values: what is cheap, or is of another element, is computed again") {
  CHECK(count(after({cpu::keep_costly_values}, with(kSoftmaxOfRows, "exp", "abs")), "abs") == 2);
  CHECK(count(after({cpu::keep_costly_values}, with(kSoftmaxOfRows, "index %v, %j", "index %v, 0")), "exp") == 2);
}

TEST_CASE("share-regions: loops that differ share the results that do not") {
  const std::string text = after({opt::share_regions}, R"(func @"f"(%v: [f]) -> ([f], [f], [f], [f]) {
  %n: i = size %v
  %a: [f], %b: [f] = loop.stack.stack %n { (%i: i)
    %x: f = index %v, %i
    %e: f = exp %x
    %s: f = sin %x
    yield %e, %s
  }
  %c: [f], %d: [f] = loop.stack.stack %n { (%j: i)
    %y: f = index %v, %j
    %f: f = exp %y
    %t: f = cos %y
    yield %f, %t
  }
  yield %a, %b, %c, %d
})",
                                 {{sample({3})}});
  CHECK(count(text, "exp") == 1);
}

TEST_CASE("share-folds: one fold stacks what each of two did") {
  const std::string text = after({opt::share_folds}, R"(func @"f"(%x: f, %n: i) -> ([f], [f]) {
  %a: f, %afters: [f] = loop.stack %n, %x { (%i: i, %s: f)
    %next: f = sin %s
    yield %next, %next
  }
  %b: f, %befores: [f] = loop.stack %n, %x { (%j: i, %t: f)
    %then: f = sin %t
    yield %then, %t
  }
  yield %afters, %befores
})",
                                 {{0.5, 3}});
  CHECK(count(text, "sin") == 1);
}

}  // namespace
}  // namespace ksc::test
