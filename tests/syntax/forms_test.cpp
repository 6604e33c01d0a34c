#include "support/catch.h"
#include "syntax/parsed.h"

namespace ksc::syntax {
namespace {

using Catch::Matchers::ContainsSubstring;

// The patterns of a `let`: "a (b c)".
std::string patterns(const std::string& let) {
  const Parsed parsed = parse_body(let);
  REQUIRE(parsed.messages().empty());
  std::string text;
  for (const Binding& binding : parsed.body<Let>().bindings) {
    if (!text.empty()) text += ' ';
    text += parsed.sources.text(binding.pattern.file).substr(binding.pattern.offset, binding.pattern.length);
  }
  return text;
}

TEST_CASE("The list after let is one binding when it is a pattern and an expression") {
  CHECK(patterns("(let (a b) e)") == "a");
  CHECK(patterns("(let ((a b)) e)") == "a");
  CHECK(patterns("(let ((a b) (f x)) e)") == "(a b)");
  CHECK(patterns("(let ((a b) ([rev f] x)) e)") == "(a b)");
  CHECK(patterns("(let ((a) t) e)") == "(a)");
  CHECK(patterns("(let (() t) e)") == "()");
  CHECK(patterns("(let ((a -1.0) (f x)) e)") == "a f");
  CHECK(patterns("(let ((a true) (f x)) e)") == "a f");
  CHECK(patterns("(let ((a b) ((c d) x)) e)") == "a (c d)");
  CHECK(patterns("(let ((a x) (b y) (c z)) e)") == "a b c");
  CHECK(patterns("(let () e)").empty());
}

TEST_CASE("A chain of lets is one Let") { CHECK(patterns("(let (a 1) (let () (let ((b c) t) e)))") == "a (b c)"); }

TEST_CASE("A bracketed name ends in a type or a word") {
  const Parsed typed = parse_body("([fwd [grad [f (Vec Float)]]] x)");
  CHECK(typed.body<Call>().callee.words.size() == 3);
  CHECK(typed.body<Call>().callee.type.value_or(TypeExpr()).kind == TypeExpr::Kind::kTensor);
  CHECK(parse_body("([grad Bool] x)").body<Call>().callee.words.size() == 1);
  CHECK(parse_body("([f Matrix] x)").body<Call>().callee.words.size() == 2);
}

TEST_CASE("A malformed form gives one error that says what was expected") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"(def f Float (x: Float) x)", "a space on each side of its colon"},
      {"(def f Float (x:Float) x)", "a space on each side of its colon"},
      {"(def f Float (x Float) x)", "expected a parameter"},
      {"(def f Float () 1.0 2.0)", "`def` takes 4 items, but this one has 5"},
      {"(def if Float () 1.0)", "`if` is a reserved word"},
      {"(def f Vec () 1.0)", "`Vec` needs brackets here"},
      {"(def f Float (x : Vec Vec Float) x)", "(Vec (Vec Float))"},
      {"(def f (Tensor Float) () x)", "(Tensor 2 Float)"},
      {"(def f Float () (3))", "remove this pair"},
      {"(def f Float () ((g 1.0)))", "remove this pair"},
      {"(def f Float () ())", "(tuple)"},
      {"(def f Float () [1.0 2.0])", "Vec_init"},
      {"(def f Float () (let (((a (b c)) t)) a))", "the patterns of a `let` do not nest"},
      {"(def f Float () (let (x : Float 1.0) x))", "expected a binding"},
      {"(def f Float () (lam ((a : Float) (b : Float)) a))", "one parameter"},
      {"(def f Float () ([rev f g] 1.0))", "two items"},
      {"(deftype Tuple Float)", "already has a meaning"},
      {"(defn f Float () 1.0)", "did you mean `def`?"},
      {"(import other.ks)", "double quotes"},
      {"42", "expected a declaration"},
  }));
  const Parsed parsed(text);
  INFO(text);
  CHECK_THAT(parsed.messages(), ContainsSubstring(expected));
  CHECK(parsed.diagnostics.errors().size() == 1);
}

}  // namespace
}  // namespace ksc::syntax
