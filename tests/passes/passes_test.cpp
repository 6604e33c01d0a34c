// The IR's text form and verifier, and single passes over IR that is written out by hand.
#include <string>

#include "cpu/passes.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "support/catch.h"
#include "support/error.h"

namespace {

using namespace ksc;

std::string after(std::initializer_list<ir::Pass> passes, const std::string& text) {
  ir::Module module = ir::parse(text);
  for (const ir::Pass pass : passes) {
    for (const ir::Pass step : {pass, opt::remove_dead_code}) {
      const ir::CallGraph graph(module);
      step({module, graph, graph.functions()});
      ir::verify(module);
    }
  }
  return ir::to_string(module);
}

int count(const std::string& text, const std::string& word) {
  int found = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++found;
  return found;
}

// The sum of v[i + 1] for i below `trips`, with its bounds check.
std::string shifted_sum(const std::string& trips) {
  return R"(func @"f"(%0: [f], %9: i) -> (f) {
  %1: i = size %0
  %2: i = sub %1, 1
  %3: f = loop.sum )" +
         trips + R"( { (%4: i)
    %5: i = add %4, 1
    %6: b = in_range %5, %1
    check.index %6, %5, %1
    %7: f = index %0, %5
    yield %7
  }
  yield %3
}
)";
}

const char* const kAccumulated = R"(func @"f"(%0: [f]) -> ([f]) {
  %1: i = size %0
  %2: &[f] = zeros %1
  loop %1 { (%3: i)
    %4: f = index %0, %3
    %5: b = lt %4, 0f
    if %5 {
      add_to %2, %3, %4
    } {
      add_to %2, %3, 1.5f
    }
  }
  %6: [f] = freeze %2
  yield %6
}
)";

TEST_CASE("the text form reads back as it was written") {
  CHECK(ir::to_string(ir::parse(kAccumulated)) == kAccumulated);
}

TEST_CASE("the verifier refuses broken IR") {
  const auto verify = [](const std::string& body) {
    ir::verify(ir::parse("func @\"f\"(%0: f, %1: b) -> (f) {\n" + body + "}\n"));
  };
  CHECK_NOTHROW(verify("yield %0\n"));
  CHECK_THROWS_AS(verify("%2: f = add %0, 1\nyield %2\n"), InternalError);
  CHECK_THROWS_AS(verify("if %1 {\n%2: f = neg %0\n} {\n}\nyield %2\n"), InternalError);
  CHECK_THROWS_AS(verify("%2: &[f] = zeros 1\n%3: [f] = freeze %2\nadd_to %2, 0, %0\nyield %0\n"), InternalError);
}

TEST_CASE("a check goes when the loop proves it, and moves out when it does not") {
  CHECK(count(after({opt::simplify}, shifted_sum("%2")), "check") == 0);
  CHECK(count(after({opt::simplify}, shifted_sum("%1")), "check") == 1);
  const std::string hoisted = after({opt::hoist_invariants}, shifted_sum("%9"));
  CHECK(count(hoisted, "check") == 2);
  CHECK(hoisted.rfind("check") < hoisted.find("loop"));
}

TEST_CASE("a sum that may have wrapped proves nothing") {
  const std::string text = after({opt::simplify}, R"(func @"f"(%0: [f], %1: i) -> (f) {
  %2: i = size %0
  %3: i = add %1, 1
  %4: b = lt %3, %2
  %5: b = le 0, %1
  check.assert %4
  check.assert %5
  %6: b = in_range %1, %2
  check.index %6, %1, %2
  %7: f = index %0, %1
  yield %7
}
)");
  CHECK(count(text, "check.index") == 1);
}

TEST_CASE("small powers become products, and what IEEE 754 forbids is not folded") {
  const std::string text = after({opt::simplify}, R"(func @"f"(%0: f) -> (f, f, f, f) {
  %1: f = pow_int %0, 3
  %2: f = mul %0, 0f
  %3: f = sub %0, %0
  %4: f = add %0, 0f
  yield %1, %2, %3, %4
}
)");
  CHECK(count(text, "pow") == 0);
  CHECK(count(text, "mul") == 3);
  CHECK(count(text, "sub") + count(text, "add") == 2);
}

TEST_CASE("an accumulator that each iteration fills once becomes the loop's result") {
  const std::string text = after({opt::lift_adds, opt::dissolve_accumulators}, kAccumulated);
  CHECK(count(text, "zeros") + count(text, "add_to") == 0);
  CHECK(count(text, "loop.stack") == 1);
}

TEST_CASE("both kinds of fusion join a map with its sum") {
  const char* const text = R"(func @"f"(%0: [f]) -> (f) {
  %1: i = size %0
  %2: [f] = loop.stack %1 { (%3: i)
    %4: f = index %0, %3
    %5: f = exp %4
    yield %5
  }
  %6: f = loop.sum %1 { (%7: i)
    %8: f = index %2, %7
    yield %8
  }
  yield %6
}
)";
  for (const ir::Pass fuse : {opt::inline_producers, opt::merge_loops}) {
    const std::string fused = after({fuse}, text);
    CHECK(count(fused, "loop") == 1);
    CHECK(count(fused, "stack") == 0);
  }
}

TEST_CASE("a vector loop has no branch, and a mask only in its tail") {
  const std::string text = after(
      {opt::lift_adds, opt::dissolve_accumulators, cpu::bufferize, cpu::choose_lanes, cpu::vectorize}, kAccumulated);
  CHECK(count(text, "store_lanes") == 2);
  CHECK(count(text, "first_lanes") == 1);
  CHECK(count(text, "if ") == 0);
}

}  // namespace
