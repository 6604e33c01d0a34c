#include "types/entry.h"

#include "support/catch.h"
#include "support/cpp_identifier.h"
#include "types/checked.h"

namespace ksc::types {
namespace {

using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

constexpr const char* kProgram = R"(
  (def f Float ((x : Float) (n : Integer) (v : Vec Float)) x)
  (def lift (Vec Float) ((k : Float) (v : Vec Float)) v)
  (def new Float () 1.0)
  (def a=b Float (x : Float) x)
  (def twin Float (x : Float) x)
  (def twin Float (v : Vec Float) 1.0)
  (edef outside Float Float)
)";

// "identifier(names) -> result", or the error.
std::string describe(const std::string& name, const Names& wrt = {}) {
  Checked checked(kProgram);
  const auto entry = make_entry(checked.module(), name, wrt, checked.diagnostics);
  if (!entry) return checked.messages();
  const Function& function = checked.program()[entry->function];
  REQUIRE(std::holds_alternative<Defined>(function.definition));
  std::string parameters;
  for (const Parameter& parameter : function.parameters) parameters += (parameters.empty() ? "" : " ") + parameter.name;
  return entry->identifier + "(" + parameters + ") -> " + function.result.to_string();
}

TEST_CASE("An entry has the flat list of parameters") {
  CHECK(describe("f") == "f(x n v) -> Float");
  CHECK(describe("[rev f]") == "rev_f(x n v d_result) -> (Tuple Float (Tuple) (Vec Float))");
  CHECK(describe("[fwd f]") == "fwd_f(x n v d_x d_v) -> Float");
  CHECK(describe("[fwd [grad f]]") == "fwd_grad_f(x n v d_x d_v) -> (Tuple Float (Tuple) (Vec Float))");
  CHECK(describe("[rev [rev outside]]") == "rev_rev_outside(x d_result d_result2) -> (Tuple Float Float)");
  CHECK(describe("[rev [fwd f]]") ==
        "rev_fwd_f(x n v d_x d_v d_result) -> (Tuple Float (Tuple) (Vec Float) Float (Vec Float))");
  CHECK(describe("[sufrevpass outside]") == "sufrevpass_outside(d_result record) -> Float");
  CHECK(describe("[rev new]") == "rev_new(d_result) -> (Tuple)");
  CHECK(describe("[grad sin]") == "grad_sin(x) -> Float");
  CHECK(describe("[grad [twin (Vec Float)]]") == "grad_twin(v) -> (Vec Float)");
}

TEST_CASE("Parameters left out by --wrt have no tangent, at any level") {
  CHECK(describe("[rev f]", {"v"}) == "rev_f(x n v d_result) -> (Vec Float)");
  CHECK(describe("[grad f]", {"v", "x"}) == "grad_f(x n v) -> (Tuple Float (Vec Float))");
  CHECK(describe("[value_and_grad f]", {"x"}) == "value_and_grad_f(x n v) -> (Tuple Float Float)");
  CHECK(describe("[fwd [rev f]]", {"v"}) == "fwd_rev_f(x n v d_result d_v) -> (Vec Float)");
  CHECK(describe("[grad [grad f]]", {"x"}) == "grad_grad_f(x n v) -> Float");
  CHECK(describe("[jacobian lift]", {"v"}) == "jacobian_lift(k v) -> (Tensor 2 Float)");
  CHECK(describe("[value_and_jacobian lift]", {"v"}) ==
        "value_and_jacobian_lift(k v) -> (Tuple (Vec Float) (Tensor 2 Float))");
}

TEST_CASE("An entry's identifier") {
  CHECK(describe("new") == "new_() -> Float");
  CHECK(describe("a=b") == "a_b(x) -> Float");
  CHECK(describe("a=b=c") == "c(x) -> Float");
  CHECK(describe("[grad a=b]=slope") == "slope(x) -> Float");
  CHECK(cpp_identifier("aten::mul") == "aten__mul");
  CHECK(cpp_identifier("gr\u00F6\u00DFe") == "gr__e");
  CHECK(cpp_identifier("NAN") == "NAN_");
  CHECK(cpp_identifier("3d") == "_3d");
}

TEST_CASE("A request that names no entry says why") {
  CHECK_THAT(describe("lfit"), ContainsSubstring("ksc: error: unknown function `lfit`"));
  CHECK_THAT(describe("[grad twin]"), ContainsSubstring("'[grad [twin Float]]'"));
  CHECK_THAT(describe("[grad lift]"), ContainsSubstring("needs a Float result"));
  CHECK_THAT(describe("[value_and_jacobian lift]"), ContainsSubstring("--wrt holds the other parameters constant"));
  CHECK_THAT(describe("[value_and_jacobian f]", {"v"}), ContainsSubstring("is from (Vec Float) to Float"));
  CHECK_THAT(describe("[rev f"), ContainsSubstring("never closed"));
  CHECK_THAT(describe("rev f"), ContainsSubstring("is not the name of a function"));
  CHECK_THAT(describe("f=int"), ContainsSubstring("cannot name a function in C++"));
  CHECK_THAT(describe("$BENCH"), ContainsSubstring("takes a `lam`"));
  CHECK_THAT(describe("[rev f]", {"y"}), ContainsSubstring("its parameters are x, n, v"));
  CHECK_THAT(describe("f", {"x"}), ContainsSubstring("--wrt needs a derivative"));
  CHECK_THAT(describe("[suffwdpass f]", {"x"}), ContainsSubstring("--wrt does not apply"));
}

TEST_CASE("By default each def and gdef is exported once, but not main") {
  Checked checked(R"((def main Integer () 0)
                     (gdef rev [f Float])
                     (def f Float (x : Float) x)
                     (def f Float (n : Integer) 1.0)
                     (def [rev f] Float (p : Tuple Float Float) 1.0)
                     (edef g Float Float))");
  const std::vector<Entry> entries = default_exports(checked.module());
  Names names;
  for (const Entry& entry : entries) names.push_back(entry.name);
  REQUIRE(names == Names{"[rev f]", "f", "f"});
  CHECK(entries[0].first_tangent == 1);
  CHECK(check_identifiers(checked.program(), entries, checked.diagnostics));
}

TEST_CASE("Exports that C++ cannot tell apart are an error that names both") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"(def a-b Float () 1.0) (def a_b Float (x : Float) x)", "`a-b` of (Tuple) and `a_b` of Float"},
      {"(def f Float (x : Float) x) (gdef rev [f Float]) (def rev_f Float () 1.0)", "`[rev f]` of"},
      {"(def f Float (v : Vec (Tuple Float)) 1.0) (def f Float (v : Tuple (Vec Float)) 1.0)", "both be `f`"},
  }));
  Checked checked(text);
  CHECK(!check_identifiers(checked.program(), default_exports(checked.module()), checked.diagnostics));
  CHECK_THAT(checked.messages(), ContainsSubstring(expected));
}

TEST_CASE("A program with no proper main cannot run") {
  for (const char* text : {"", "(def main Float () 1.0)", "(def main Integer (n : Integer) n)"}) {
    Checked checked(text);
    CHECK(!main_entry(checked.module(), checked.diagnostics));
    CHECK_THAT(checked.messages(), ContainsSubstring("(def main Integer () ...)"));
  }
}

}  // namespace
}  // namespace ksc::types
