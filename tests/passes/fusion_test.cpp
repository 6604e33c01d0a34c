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

}  // namespace
}  // namespace ksc::test
