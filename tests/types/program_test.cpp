#include <filesystem>
#include <set>

#include "support/catch.h"
#include "types/checked.h"
#include "types/entry.h"

namespace ksc::types {
namespace {

namespace fs = std::filesystem;

TEST_CASE("Every conformance program checks, except those that are meant not to") {
  const std::set<std::string> run_time_errors = {"failed_assert",
                                                 "index_out_of_range",
                                                 "integer_division_by_zero",
                                                 "map2_sizes_differ",
                                                 "max_of_empty_vec",
                                                 "negative_size",
                                                 "tangent_of_wrong_shape",
                                                 "index_out_of_range_in_one_lane",
                                                 "index_out_of_range_after_hoisting",
                                                 "error_operator_sizes_differ",
                                                 "error_set_out_of_range",
                                                 "error_solve_sizes_do_not_fit",
                                                 "set_past_the_end_in_a_branch"};
  int count = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(KSC_SOURCE_DIR "/tests/conformance")) {
    if (path.extension() != ".ks") continue;
    Sources sources;
    Diagnostics diagnostics;
    auto module = check_files(std::vector{path.string()}, sources, diagnostics);
    INFO(path << "\n" << render(sources, diagnostics));
    const bool is_error = path.parent_path().filename() == "errors" || path.stem().string().starts_with("error_");
    const bool is_faulty = is_error && !run_time_errors.contains(path.stem());
    CHECK(diagnostics.errors().size() == (is_faulty ? 1 : 0));
    if (module) CHECK(main_entry(*module, diagnostics));
    ++count;
  }
  CHECK(count > 100);
}

TEST_CASE("Tangent and shape types") {
  const Type unit = Type::tuple({});
  const Type vector = Type::tensor(1, Type::floating());
  const Type mixed = Type::tuple({Type::tensor(2, Type::boolean()), Type::tensor(1, vector), Type::string()});
  CHECK(mixed.tangent().to_string() == "(Tuple (Tensor 2 (Tuple)) (Vec (Vec Float)) (Tuple))");
  CHECK(mixed.shape().to_string() == "(Tuple (Tuple Integer Integer) (Vec Integer) (Tuple))");
  CHECK(Type::tuple({Type::floating(), Type::integer()}).shape() == unit);
  CHECK(Type::tuple({vector}) != vector);
}

TEST_CASE("A file is imported once, and its definitions are not exported") {
  Sources sources;
  Diagnostics diagnostics;
  auto module =
      check_files(std::vector<std::string>{KSC_SOURCE_DIR "/tests/types/imports/main.ks"}, sources, diagnostics);
  CHECK(render(sources, diagnostics).empty());
  const auto entries = module ? default_exports(*module) : std::vector<Entry>();
  REQUIRE(entries.size() == 1);
  CHECK(entries[0].name == "area");
}

TEST_CASE("Unused bindings go, and so do those that only they use") {
  Checked checked(R"((def f Float (x : Float)
                       (let ((a (sin x)) (b (cos a)) ((c d) (tuple x x)) (() (tuple))) (let (e b) d)))
                     (def g Float (x : Float) (let (a (print x)) ($inline x))))");
  const auto& bindings = checked.body<Let>(checked.function("f")).bindings;
  REQUIRE(bindings.size() == 1);
  CHECK(bindings[0].unpacks);
  CHECK(checked.body<Variable>(checked.function("g")).id == VariableId(0));
}

TEST_CASE("A lone item of print or Vec_init is put in a tuple") {
  const auto [call, result, argument] = GENERATE(table<std::string, std::string, std::string>({
      {"(print 1)", "Integer", "(Tuple Integer)"},
      {"(print (tuple 1 2.0))", "Integer", "(Tuple Integer Float)"},
      {"(Vec_init 1.0)", "(Vec Float)", "(Tuple Float)"},
      {"(Vec_init (tuple 1.0))", "(Vec Float)", "(Tuple Float)"},
      {"(Vec_init (tuple 1 2.0))", "(Vec (Tuple Integer Float))", "(Tuple (Tuple Integer Float))"},
  }));
  Checked checked("(def f " + result + " () " + call + ")");
  CHECK(checked.program()[checked.body<PrimitiveCall>(checked.function("f")).argument].type.to_string() == argument);
}

TEST_CASE("Callers get the split passes, else sufrev, else rev, and a call by name gets what it names") {
  const std::string rev = R"((def f Float (x : Float) x)
                             (def [rev f] Float ((x : Float) (d : Float)) d)
                             (def by_name Float () ([rev f] 1.0 1.0)))";
  const std::string sufrev = "(def [sufrev f] Float ((x : Float) (d : Float)) d)";
  const std::string passes = R"((def [sufrevpass [f Float]] Float ((d : Float) (b : Bool)) d)
                                (def [suffwdpass f] (Tuple Float Bool) (x : Float) (tuple x true)))";
  Checked one(rev);
  CHECK(one.program()[one.function("f").rules.reverse].name == "[rev f]");
  Checked two(sufrev + rev);
  CHECK(two.program()[two.function("f").rules.reverse].name == "[sufrev f]");
  Checked three(passes + rev + sufrev);
  CHECK(!three.function("f").rules.reverse);
  CHECK(three.program()[three.function("f").rules.reverse_pass].name == "[sufrevpass f]");
  CHECK(&three.callee("by_name") == &three.function("[rev f]"));
}

TEST_CASE("A rule for a result with no Float may have any types, and serves only calls by name") {
  Checked checked(R"((def f Bool (x : Float) true)
                     (def [rev f] Integer ((x : Float) (d : Bool)) 7)
                     (def unusual Integer () ([rev f] 1.0 true))
                     (def usual Float () ([rev f] 1.0 (tuple))))");
  CHECK(!checked.function("f").rules.reverse);
  CHECK(&checked.callee("unusual") == &checked.function("[rev f]"));
  CHECK(std::holds_alternative<Derived>(checked.callee("usual").definition));
}

TEST_CASE("A rule for a built-in function leaves the built-in one alone") {
  Checked checked(R"((edef exp Float Float)
                     (edef [rev exp] Float (Tuple Float Float))
                     (def [sufrev exp] Float (p : Tuple Float Float) ([rev exp] p))
                     (def f Float (x : Float) (exp x))
                     (def fixed_record (Tuple Float Float) () ([suffwdpass exp] 1.0)))");
  const Function& adopted = checked.callee("f");
  CHECK(checked.program()[adopted.rules.reverse].name == "[sufrev exp]");
  // Otherwise the hand-written body would call itself.
  const auto& derived = std::get<Derived>(checked.callee(checked.callee("[sufrev exp]")).definition);
  CHECK(&checked.program()[derived.of] == &checked.callee(adopted));
  CHECK(!checked.program()[derived.of].rules.reverse);
}

TEST_CASE("A rule can belong to a derived function") {
  Checked checked(R"((def [fwd [grad f]] Float ((x : Float) (dx : Float)) dx)
                     (def f Float (x : Float) x)
                     (def g Float () ([grad f] 1.0)))");
  CHECK(checked.program()[checked.callee("g").rules.forward].name == "[fwd [grad f]]");
}

TEST_CASE("An external derivative takes the flat list of parameters") {
  Checked checked(R"((edef my::scale Float (Tuple Float Integer))
                     (edef [fwd my::scale] Float (Tuple (Tuple Float Integer) (Tuple Float (Tuple))))
                     (edef [rev my::scale] (Tuple Float (Tuple)) (Tuple (Tuple Float Integer) Float)))");
  for (const std::string mode : {"fwd", "rev"}) {
    const Function& external = checked.function("[" + mode + " my::scale]");
    CHECK(std::get<External>(external.definition).identifier == mode + "_my__scale");
    CHECK(external.argument.to_string() == "(Tuple Float Integer Float)");
  }
  CHECK(checked.function("my::scale").rules.forward);
}

TEST_CASE("These programs are valid") {
  const std::string text =
      GENERATE("(def f (Vec Float) (v : Vec Float) ([grad sum] v))",
               "(def f Float (m : Tensor 2 Float) (sum ([fwd transpose] m m)))",
               "(deftype A B) (deftype B Float) (def f A (x : B) ([grad [sin A]] x))",
               "(deftype Row (Vec Float)) (def rev Row (v : Row) v) (def f Row (v : Row) ([rev Row] v))",
               "(edef apply Float (Tuple (Lam Float Float) Float)) (gdef rev [apply (Tuple (Lam Float Float) Float)])"
               "(def f Float () (let (g (lam (x : Float) x)) (apply g 1.0)))",
               "(def f (Vec Integer) () (let (p (tuple 3 (lam (i : Integer) i))) (build p)))",
               "(def [shape [rev sin]] Integer (p : Tuple Float Float) 1)"
               "(def [shape [sufrev sin]] Integer (p : Tuple Float Float) 2)",
               "(edef [Dt g] (Tuple Float (LM Float Float)) Float)", "(edef f Float Float) (edef f Float Float)",
               "(def $exp_shift Float (x : Float) x) (def f Float (v : Vec Float) (logsumexp v))",
               "(def f (Tuple Integer Integer) (v : Vec Float) (get$2$2 ([suffwdpass max] v)))");
  CHECK(Checked(text).messages() == "");
}

}  // namespace
}  // namespace ksc::types
