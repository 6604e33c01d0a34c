#include <fmt/format.h>

#include <string>

#include "interp/evaluate.h"
#include "support/catch.h"

namespace ksc::interp {
namespace {

// Defines `name`, the slope of a function of one Float, in forward or reverse mode.
std::string slope(const std::string& name, const std::string& mode, const std::string& of) {
  return fmt::format("(def {} Float (x : Float) ([{} {}] x 1.0))\n", name, mode, of);
}

std::string second_slope(const std::string& definitions, const std::string& outer, const std::string& inner,
                         const std::string& at) {
  return evaluate(definitions + slope("f1", inner, "f") + slope("f2", outer, "f1"), "(f2 " + at + ")");
}

TEST_CASE("derivatives nest in every mix of modes") {
  for (int modes = 0; modes < 16; ++modes) {
    std::string program = "(def f0 Float (x : Float) (mul (pow x 3) (mul x x)))\n";
    for (int order = 0; order < 4; ++order) {
      program += slope(fmt::format("f{}", order + 1), modes >> order & 1 ? "fwd" : "rev", fmt::format("f{}", order));
    }
    CHECK(evaluate(program, "(tuple (f1 2.0) (f2 2.0) (f3 2.0) (f4 2.0))") == "80,160,240,240");
  }
}

TEST_CASE("the conventions hold at second order") {
  const std::string outer = GENERATE("fwd", "rev");
  const std::string inner = GENERATE("fwd", "rev");
  const auto of = [&](const std::string& body, const std::string& at) {
    return second_slope("(def f Float (x : Float) " + body + ")\n", outer, inner, at);
  };
  CHECK(of("(mul (mul x x) (stop_gradient x))", "3.0") == "6");
  CHECK(of("(index 1 (Vec_init (sqrt x) (mul x x)))", "0.0") == "2");
  CHECK(of("(max (sqrt x) (add 1.0 (mul x x)))", "0.0") == "2");
  CHECK(of("(add (pow x 1) (pow x 2))", "0.0") == "2");
  CHECK(of("(add (pow x 1.0) (pow x 2.0))", "0.0") == "2");
  CHECK(of("(max (mul x x) x)", "1.0") == "1");
  CHECK(of("(tanh x)", "800.0") == "-0");
}

TEST_CASE("an outer derivative sees the calls that a rule makes, or else the operations of the body") {
  const std::string cube = "(def g Float (x : Float) (pow x 3))\n(def f Float (x : Float) (mul (g x) (g x)))\n";
  const std::string program = cube + "(def [rev g] Float ((x : Float) (d : Float)) (mul d (mul 10.0 x)))\n";
  // Through the body, f is x^6.
  CHECK(second_slope(program, "fwd", "fwd", "1.0") == "30");
  CHECK(second_slope(program, "rev", "fwd", "1.0") == "30");
  // By the rule, the slope of f is 20 x g(x). That call of g has slope 3 in forward mode and 10 in reverse mode.
  CHECK(second_slope(program, "fwd", "rev", "1.0") == "80");
  CHECK(second_slope(program, "rev", "rev", "1.0") == "220");
}

TEST_CASE("a rule is not called for an unused result") {
  const std::string program =
      "(def g Float (x : Float) x)\n"
      "(def [rev g] Float ((x : Float) (d : Float)) (div d 0.0))\n"
      "(def f Float (x : Float) (get$1$2 (tuple x (g x))))";
  CHECK(evaluate(program, "([grad f] 1.0)") == "1");
}

TEST_CASE("derived code and its rules print nothing, but keep their asserts") {
  const std::string program =
      "(def g Float (x : Float) (assert (gt x 0.0) ($trace x)))\n"
      "(def [rev g] Float ((x : Float) (d : Float)) ($trace d))\n"
      "(def f Float (x : Float) (mul x (g x)))";
  CHECK(evaluate(program, "([grad f] 2.0) ($trace 5)") == "Trace[5]\n45");
  CHECK(evaluate(program, "([fwd f] -2.0 1.0)") == "1: assertion failed");
}

}  // namespace
}  // namespace ksc::interp
