// The passes that spare a reverse pass the tensors that a fold only passes on. See Note [Aliases].
#include <regex>

#include "harness.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// A fold that reads one element of its tensor at each step, and at every third goes on with OTHER.
const std::string kFold = R"(
func @"fold"(%x: [f], %y: [f], %steps: i) -> (f) {
  %end: [f], %total: f = loop %steps, %x, 1f { (%i: i, %v: [f], %s: f)
    %element: f = index %v, 0
    %next: f = mul %s, %element
    %phase: i = mod %i, 3
    %changes: b = eq %phase, 1
    %w: [f] = if %changes {
      %n: i = size %y
      %made: [f] = loop.stack %n { (%j: i)
        %old: f = index %y, %j
        %new: f = add %old, %s
        yield %new
      }
      yield OTHER
    } { yield %v }
    yield %w, %next
  }
  yield %total
})";

std::string gradient_of_fold(const char* other) {
  const char* const entry = R"(func @"f"(%x: [f], %y: [f], %steps: i) -> (f, [f], [f]) {
  %value: f, %dx: [f], %dy: [f] = reverse @"fold" %x, %y, %steps, 1f
  yield %value, %dx, %dy
})";
  return after({opt::simplify}, entry + with(kFold, "OTHER", other));
}

const std::vector<Data> kCalls = {{tensor({2, 3}), tensor({0.5, 7}), 0}, {tensor({2, 3}), tensor({0.5, 7}), 7}};

TEST_CASE("segment-folds: a fold that sometimes rebuilds its tensor becomes a loop over runs of steps") {
  CHECK(count(after({opt::segment_folds}, gradient_of_fold("%made"), kCalls), "loop.conditional") == 2);
}

TEST_CASE("segment-folds: a fold stays if it never rebuilds its tensor, or has no reverse derivative") {
  CHECK(count(after({opt::segment_folds}, gradient_of_fold("%y")), "loop.conditional") == 0);
  CHECK(count(after({opt::segment_folds}, with(kFold, "OTHER", "%made")), "loop.conditional") == 0);
}

bool carries_tensor(const std::string& text) { return std::regex_search(text, std::regex(R"(loop.*\{ \(.*\[f\])")); }

TEST_CASE("trace-aliases: a fold that picks among outer tensors carries a tag instead") {
  CHECK(carries_tensor(gradient_of_fold("%y")));
  CHECK_FALSE(carries_tensor(after({opt::trace_aliases}, gradient_of_fold("%y"), kCalls)));
}

TEST_CASE("trace-aliases: a fold with no reverse derivative keeps its tensor") {
  CHECK(carries_tensor(after({opt::trace_aliases}, with(kFold, "OTHER", "%y"))));
}

}  // namespace
}  // namespace ksc::test
