#include "support/catch.h"
#include "types/checked.h"

namespace ksc::types {
namespace {

using Catch::Matchers::ContainsSubstring;

void check_one_error(const std::string& text, const std::string& expected) {
  const Checked checked(text);
  INFO(text);
  CHECK_THAT(checked.messages(), ContainsSubstring(expected));
  CHECK(checked.diagnostics.errors().size() == 1);
}

TEST_CASE("A slip in an expression gives one error, with help") {
  const auto [body, expected] = GENERATE(table<std::string, std::string>({
      {"(mul 2 x)", "the call would fit if argument 1 were Float"},
      {"(mul 2 x)", "\n          Float, (Vec Float)"},
      {"(sin 1)", "(to_float n)"},
      {"(index v 0)", "another order: Integer, (Vec Float)"},
      {"(index 0.0 v)", "(to_integer x)"},
      {"(add x x x)", "nest the calls"},
      {"(+ (tuple x x) (tuple x x))", "ts_add"},
      {"(x + 1.0)", "the function comes first"},
      {"(v 0)", "(index i v)"},
      {"(sqr x)", "did you mean `sqrt`?"},
      {"(let (total x) totla)", "did you mean `total`?"},
      {"(add (let (y x) y) y)", "has ended"},
      {"(add x .5)", "`0.5`"},
      {"(add x, x)", "not commas"},
      {"(sin -x)", "(neg x)"},
      {"(mul pi x)", "call it as (pi)"},
      {"(sum (map sin v))", "(lam x (sin x))"},
      {"(let ((a x) (b 1.0)) (add a b))", "nest two `let`s"},
      {"(let ((a b) x) (add a b))", "is not a tuple"},
      {"(get$3$2 x x)", "counted from 1"},
      {"(if x x x)", "must be Bool, but this is Float"},
      {"(if true x 0)", "different types: Float and Integer"},
      {"(size v)", "`f` must return Float, but this is Integer"},
      {"(let (unused (not x)) x)", "no function `not` takes Float"},
      {"([grd sin] x)", "did you mean `grad`?"},
      {"([sin Flaot] x)", "did you mean `Float`?"},
      {"([sin Float] 1)", "`sin` takes Float, but is given Integer"},
      {"([D sin] x)", "only declared by an `edef`"},
      {"([rev f] x v 1.0)", "as one tuple"},
      {"([rev add] x x 1.0)", "go in one tuple"},
      {"([jacobian sin] x)", "`sin` is from Float to Float"},
      {"([sufrevpass sin] x x)", "must spell the argument type"},
      {"(to_float (print ([suffwdpass f] x v)))", "can only be passed on"},
      {"(to_float ($same_size 1 1))", "unknown function `$same_size`"},
      {"($exp_shift v)", "unknown function `$exp_shift`"},
      {"(let (g (lam (y : Float) y)) (g x))", "is applied by (call g ...)"},
      {"(let (g (lam (y : Float) y)) (sum (map (if true g g) v)))", "an `if` cannot hold a `lam`"},
      {"(let (g (lam (y : Float) y)) (constVec 2 g))", "no function `constVec`"},
      {"(let (g (lam (y : Float) y)) ([grad map] g v))", "has no derived functions"},
      {"(sum (constVec 2 true))", "made of numbers"},
      {"(ts_add x 1)", "tangent type"},
      {"(sum (buildFromSparse v 1 (lam (i : Integer) (tuple i x))))", "no function `buildFromSparse`"},
  }));
  check_one_error("(def f Float ((x : Float) (v : Vec Float)) " + body + ")", expected);
}

TEST_CASE("A faulty declaration gives one error, however often it is used") {
  const auto [declaration, expected] = GENERATE(table<std::string, std::string>({
      {"(def g Float (x : Double) (sin x))", "in Knossos it is `Float`"},
      {"(def g Float (x: Float) (sin x))", "colon"},
      {"(def g Float (x : Float))", "`def` takes 4 items"},
      {"(def g Float (x : Float) (sin y))", "unknown variable `y`"},
      {"(def [g Integer] Float (x : Float) x)", "the name says that `g` takes Integer"},
      {"(def g Float (x : LM Float Float) 1.0)", "no value has a type with `LM`"},
      {"(deftype T (Vec T)) (def g T (x : T) x)", "in terms of itself"},
      {"(deftype T Float) (deftype T Float) (def g T (x : T) x)", "defined twice"},
      {"(def g Float (x : Float) x) (edef g Integer Float)", "its other declaration returns Float"},
      {"(def g Float (x : Float) x) (def [fwd g] Integer (p : Tuple Float Float) 1)", "must return Float"},
      {"(def g Float (x : Float) x) (gdef rev g)", "must spell the argument type"},
      {"(def g Float (x : Float) x) (def size Float (x : Float) x)", "`size` is a primitive"},
      {"(def g Float (x : Float) x) (rule \"r\" (x : Float) (g x) 1)", "the sides of this rule"},
      {"(def g Float (x : Float) x) (edef a-b Float Float) (edef a_b Float Float)", "would both be `a_b`"},
      {"(def g Float (x : Float) x) (def [suffwdpass g] (Tuple Float Bool) (x : Float) (tuple x true))"
       "(def [sufrevpass [g Float]] Float ((d : Float) (b : Integer)) d)",
       "the forward pass chooses the record"},
      {"(import \"absent.ks\")", "a.ks:1:1: error: cannot read `absent.ks`"},
  }));
  check_one_error(declaration + "(def f Float (x : Float) (add (g (g x)) ([grad g] x)))", expected);
}

TEST_CASE("An error in a generic function shows each call that leads to it, and comes only for a type that is used") {
  const std::string generic = "(def inner 'a (x : 'a) (sin x))\n(def outer 'a (x : 'a) (inner x))\n";
  CHECK(Checked(generic + "(def f Float () (outer 1.0))").messages().empty());
  for (const char* expected : {"a.ks:1:24: error", "a.ks:2:24: note: `inner` is called with Bool", "a.ks:3:16: note"})
    check_one_error(generic + "(def f Bool () (outer true))", expected);
}

TEST_CASE("One run reports every error, in the order of the source") {
  const std::string messages =
      Checked("(def f Float () (add a b))\n(def g Flaot () 1.0)\n(def h Float () (if true 1.0))").messages();
  std::size_t at = 0;
  for (const char* place : {"a.ks:1:22: error", "a.ks:1:24: error", "a.ks:2:8: error", "a.ks:3:17: error"}) {
    at = messages.find(place, at);
    REQUIRE(at != std::string::npos);
  }
}

TEST_CASE("A type that doubles at each step is refused") {
  std::string bindings;
  for (int step = 0; step < 100; ++step) bindings += "(x (tuple x x))";
  check_one_error("(def f Float (x : Float) (let (" + bindings + ") x))", "more than 1000000 parts");
}

}  // namespace
}  // namespace ksc::types
