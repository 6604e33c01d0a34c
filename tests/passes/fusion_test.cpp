// The passes that join a loop with one that reads what it makes.
#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// Makes a tensor, and sums the products of two of its elements.
std::string map_and_sum(const char* element, const char* second) {
  const char* const text = R"(func @"f"(%v: [f]) -> (f) {
  %n: i = size %v
  %last: i = sub %n, 1
  %w: [f] = loop.stack %n { (%i: i)
    %x: f = index %v, %i
    %y: f = ELEMENT %x
    yield %y
  }
  %sum: f = loop.sum %n { (%j: i)
    %mirror: i = sub %last, %j
    %a: f = index %w, %j
    %b: f = index SECOND
    %product: f = mul %a, %b
    yield %product
  }
  yield %sum
})";
  return with(with(text, "ELEMENT", element), "SECOND", second);
}

const std::vector<Data> kCalls = {{sample({0})}, {sample({5})}};

TEST_CASE("inline-producers: an element that is read once is computed there") {
  const std::string text = after({opt::inline_producers}, map_and_sum("exp", "%v, %j"), kCalls);
  CHECK(count(text, "loop") == 1);
  CHECK(count(text, "stack") == 0);
}

TEST_CASE("inline-producers: a view is never stored, but a costly element that is read twice is") {
  CHECK(count(after({opt::inline_producers}, map_and_sum("neg", "%w, %mirror"), kCalls), "stack") == 0);
  const std::string text = after({opt::inline_producers}, map_and_sum("exp", "%w, %mirror"), kCalls);
  CHECK(count(text, "stack") == 1);
  CHECK(count(text, "exp") == 1);
}

TEST_CASE("merge-loops: a loop joins the one whose elements it reads in step") {
  const std::string text = after({opt::merge_loops}, map_and_sum("exp", "%w, %j"), kCalls);
  CHECK(count(text, "loop") == 1);
  CHECK(count(text, "stack") == 0);
  CHECK(count(text, "exp") == 1);
}

TEST_CASE("merge-loops: a loop that reads the element of another step stays apart") {
  CHECK(count(after({opt::merge_loops}, map_and_sum("exp", "%w, %mirror"), kCalls), "loop") == 2);
}

TEST_CASE("inline-nests: a nest joins its one reader through an update of an element") {
  const char* const text = R"(func @"f"(%a: [.f], %p: i, %q: i) -> (f) {
  %n: i = size %a
  %m: i = size(1) %a
  %b: [.f] = loop.stack(%m) %n { (%i: i)
    %row: [f] = index %a, %i
    %made: [f] = loop.stack %m { (%j: i)
      %x: f = index %row, %j
      %e: f = exp %x
      yield %e
    }
    yield %made
  }
  %c: [.f] = set.adds %b, 2f, %p, %q
  %total: f = loop.sum %n { (%k: i)
    %read: [f] = index %c, %k
    %sum: f = loop.sum %m { (%l: i)
      %y: f = index %read, %l
      %square: f = mul %y, %y
      yield %square
    }
    yield %sum
  }
  yield %total
})";
  const std::vector<Data> calls = {{sample({3, 4}), 1, 2}};
  CHECK(count(after({opt::inline_nests, opt::inline_nests, opt::inline_nests}, text, calls), "stack") == 0);
  CHECK(count(after({opt::inline_producers}, text, calls), "set") == 1);
}

TEST_CASE("merge-loops: two chains of loops over the same tensors join link by link") {
  const char* const link = R"(
  %NAME_sum: f = loop.sum %n { (%NAME_i: i)
    %NAME_x: f = index %v, %NAME_i
    %NAME_y: f = mul %NAME_x, FACTOR
    yield %NAME_y
  })";
  const auto chain = [&](const std::string& name, const char* factor) {
    return with(with(link, "NAME", name + "1"), "FACTOR", factor) +
           with(with(link, "NAME", name + "2"), "FACTOR", "%" + name + "1_sum");
  };
  const std::string text = "func @\"f\"(%v: [f]) -> (f, f) {\n%n: i = size %v" + chain("a", "2f") + chain("b", "3f") +
                           "\nyield %a2_sum, %b2_sum\n}";
  CHECK(count(after({opt::merge_loops}, text, kCalls), "loop") == 2);
}

}  // namespace
}  // namespace ksc::test
