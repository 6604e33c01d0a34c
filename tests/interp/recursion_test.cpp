#include "interp/evaluate.h"
#include "support/catch.h"

namespace ksc::interp {
namespace {

TEST_CASE("tail calls outlast the limit on depth, mutual ones too") {
  const std::string program =
      "(def even Bool (n : Integer) (if (eq n 0) true (let (m (sub n 1)) (odd m 0))))\n"
      "(def odd Bool ((n : Integer) (spare : Integer)) (assert (gte n 0) (if (eq n 0) false (even (sub n 1)))))";
  CHECK(evaluate(program, "(even 3000001)") == "0");
}

TEST_CASE("a gradient reaches through two million calls") {
  const std::string program = "(def f Float ((x : Float) (n : Integer)) (if (eq n 0) x (add x (f x (sub n 1)))))";
  CHECK(evaluate(program, "(to_integer (get$1$2 ([grad f] 1.0 2000000)))") == "2000001");
}

TEST_CASE("recursion through a loop or a rule is not bounded by the thread's stack") {
  const std::string program =
      "(def nest Integer (n : Integer) (add 1 (sumbuild (min n 1) (lam (i : Integer) (nest (sub n 1))))))\n"
      "(def f Float ((x : Float) (n : Integer)) x)\n"
      "(def slope Float ((x : Float) (n : Integer)) (get$1$2 ([grad f] x n)))\n"
      "(def [rev f] (Tuple Float (Tuple)) ((s : Tuple Float Integer) (d : Float))\n"
      "  (let ((x n) s) (tuple (if (eq n 0) d (add d (slope x (sub n 1)))) (tuple))))";
  CHECK(evaluate(program, "(nest 200000)") == "200001");
  CHECK(evaluate(program, "(slope 1.0 50000)") == "50001");
}

TEST_CASE("endless recursion is an error") {
  CHECK(evaluate("(def f Integer (n : Integer) (add 1 (f n)))", "(f 0)") == "1: recursion is too deep for the stack");
  CHECK(evaluate("(def f Float (x : Float) ([fwd f] x 1.0))", "(f 0.0)") == "1: recursion is too deep for the stack");
}

TEST_CASE("tail calls with no way out are an error, unless they print") {
  const std::string program =
      "(def f Float (x : Float) (if (gt x 0.0) (g x) (let (y (sin x)) (g y)))) (def g Float (x : Float) (f x))\n"
      "(def talk Integer (n : Integer) (assert (lt n 200000) (talk (add n (print \"\" \"\")))))";
  CHECK(evaluate(program, "(f 1.0)") == "1: recursion never ends");
  CHECK(evaluate(program, "([grad f] -1.0)") == "1: recursion never ends");
  CHECK(evaluate(program, "(talk 0)") == "2: assertion failed");
}

}  // namespace
}  // namespace ksc::interp
