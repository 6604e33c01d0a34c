// The passes that take loops of updates apart, and give what is left of them a buffer.
#include "cpu/passes.h"
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// Runs the statements for each index i of v but the last, with j = i + 1, and takes t from v to `next`.
std::string updating(const char* statements) {
  return with(R"(func @"f"(%v: [f], %k: i) -> ([f]) {
  %n: i = size %v
  %steps: i = sub %n, 1
  %last: [f] = loop %steps, %v { (%i: i, %t: [f])
    %j: i = add %i, 1
    %x: f = index %v, %i
    STATEMENTS
    yield %next
  }
  yield %last
})",
              "STATEMENTS", statements);
}

const std::vector<Data> kCalls = {{sample({0}), 0}, {sample({1}), 0}, {sample({5}), 2}};

const char* const kRecurrence = R"(%before: f = index %t, %i
    %y: f = mul %before, %x
    %next: [f] = set %t, %y, %j)";

const char* const kTangled = R"(%other: f = index %t, %k
    %y: f = mul %other, %x
    %next: [f] = set %t, %y, %j)";

TEST_CASE("parallelize: steps that write their own element, and read later ones, carry nothing") {
  const std::string text = after({opt::parallelize}, updating(R"(%ahead: f = index %t, %j
    %y: f = mul %ahead, %x
    %next: [f] = set %t, %y, %i)"),
                                 kCalls);
  CHECK(count(text, "set") == 0);
  CHECK(count(text, ": f)") + count(text, ": [f])") == 0);
}

TEST_CASE("parallelize: a recurrence carries the element that it last wrote") {
  const std::string text = after({opt::parallelize}, updating(kRecurrence), kCalls);
  CHECK(count(text, "set") == 0);
  CHECK(count(text, ": f)") == 1);
}

TEST_CASE("parallelize: a loop may run backwards") {
  const std::string text = after({opt::parallelize}, updating(R"(%from: i = sub %steps, %i
    %to: i = sub %from, 1
    %later: f = index %t, %from
    %next: [f] = set.adds %t, %later, %to)"),
                                 kCalls);
  CHECK(count(text, "set") == 0);
}

TEST_CASE("parallelize: a tensor that is only added to becomes an accumulator") {
  const std::string text = after({opt::parallelize}, updating("%next: [f] = set.adds %t, %x, %k"), kCalls);
  CHECK(count(text, "thaw") == 1);
  CHECK(count(text, "add_to") == 1);
}

TEST_CASE("parallelize: a read of what any step may have written keeps the state") {
  CHECK(count(after({opt::parallelize}, updating(kTangled), kCalls), "set") == 1);
}

const char* const kTotal = R"(func @"f"(%v: [f], %k: i) -> (f, i) {
  %n: i = size %v
  %total: f, %place: i = loop %n, 1f, 5 { (%i: i, %s: f, %p: i)
    %x: f = index %v, %i
    %grown: f = accumulate %s, %x
    %is_positive: b = lt 0f, %x
    %next: f = select %is_positive, %grown, %s
    %moved: i = add %p, %k
    yield %next, %moved
  }
  yield %total, %place
})";

TEST_CASE("parallelize: a total becomes a sum, and a counter a product") {
  const std::string text = after({opt::parallelize}, kTotal, kCalls);
  CHECK(count(text, "loop.sum") == 1);
  CHECK(count(text, ": f, %") == 0);
}

TEST_CASE("parallelize: a total keeps its order if it is read, or made by plain additions") {
  CHECK(count(after({opt::parallelize}, with(kTotal, "lt 0f, %x", "lt %s, %x"), kCalls), "loop.sum") == 0);
  CHECK(count(after({opt::parallelize}, with(kTotal, "accumulate", "add"), kCalls), "loop.sum") == 0);
}

TEST_CASE("settle-totals: what no loop has regrouped is a plain addition") {
  CHECK(count(after({opt::settle_totals}, kTotal, kCalls), "accumulate") == 0);
}

const char* const kRows = R"(func @"f"(%m: [.f], %v: [f]) -> ([[f]]) {
  %n: i = size %m
  %width: i = size(1) %m
  %boxed: [[f]] = rebox %m
  %last: [[f]] = loop %n, %boxed { (%i: i, %t: [[f]])
    %row: [f] = loop.stack %width { (%j: i)
      %x: f = to_float %j
      yield %x
    }
    %next: [[f]] = set %t, %row, %i
    yield %next
  }
  yield %last
})";

TEST_CASE("densify-updates: rows that keep their length stay side by side, and others get boxes") {
  const std::vector<Data> calls = {{sample({3, 2}), sample({5})}};
  CHECK(count(after({opt::densify_updates}, kRows, calls), "[.f] = set") == 1);
  CHECK(count(after({opt::densify_updates}, with(kRows, "%t, %row", "%t, %v"), calls), "[[f]] = set") == 1);
}

const char* const kLateRead = R"(%next: [f] = set %t, %x, %k
    %old: f = index %t, %k
    %fits: b = lt %old, 99f
    check.assert %fits)";

TEST_CASE("delay-updates: a read of the old version comes first") {
  const std::string text = after({opt::delay_updates}, updating(kLateRead), kCalls);
  CHECK(text.find("set") > text.find("check"));
}

TEST_CASE("place-updates: a chain has one buffer, and its loop stays in order") {
  const std::string text = after({cpu::place_updates}, updating(kTangled), kCalls);
  CHECK(count(text, "mutable") == 1);
  CHECK(count(text, "allocate") == 0);
  CHECK(count(text, "loop.ordered") == 1);
}

TEST_CASE("place-updates: steps that touch only their own elements need no order") {
  CHECK(count(after({cpu::place_updates}, updating("%next: [f] = set %t, %x, %j"), kCalls), "ordered") == 0);
}

TEST_CASE("place-updates: an old version that is still read is copied") {
  CHECK(count(after({cpu::place_updates}, updating(kLateRead), kCalls), "allocate") == 1);
}

TEST_CASE("place-updates: a row is found again after another has taken its place") {
  const std::string text = after({cpu::place_updates}, R"(func @"f"(%m: [[f]], %v: [f]) -> ([[f]]) {
  %first: [[f]] = set %m, 7f, 0, 0
  %second: [[f]] = set %first, %v, 0
  %third: [[f]] = set %second, 8f, 0, 1
  yield %third
})",
                                 {{sample({2, 1}), sample({3})}});
  CHECK(count(text, "&[f] = index") == 2);
}

const char* const kTable = R"(func @"f"(%v: [f], %k: i) -> ([f]) {
  %n: i = size %v
  %last: [f] = loop %k, %v { (%r: i, %above: [f])
    %end: f, %row: [f] = loop.stack %n, 1f { (%i: i, %left: f)
      %x: f = index %above, %i
      %w: f = cos %x
      %next: f = mul %left, %w
      %shown: f = sin %next
      yield %next, %shown
    }
    yield %row
  }
  yield %last
})";

TEST_CASE("distribute-folds: only the recurrence stays in the fold along a row") {
  const std::string text = after({cpu::distribute_folds}, kTable, kCalls);
  CHECK(count(text, "loop.stack") == 3);
  CHECK(text.find("cos") < text.find(": f)"));
  CHECK(text.find("sin") > text.rfind("loop.stack"));
}

TEST_CASE("distribute-folds: a little work is not worth its stores") {
  const std::string cheap = with(with(kTable, "cos", "neg"), "sin", "neg");
  CHECK(count(after({cpu::distribute_folds}, cheap, kCalls), "loop.stack") == 1);
}

}  // namespace
}  // namespace ksc::test
