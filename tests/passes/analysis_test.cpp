// The analyses, asked about one small nest.
#include "analysis/aliasing.h"
#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/guards.h"
#include "analysis/liveness.h"
#include "analysis/ranges.h"
#include "analysis/value_numbering.h"
#include "harness.h"
#include "ir/text.h"
#include "nests.h"

namespace ksc::test {
namespace {

using namespace ir;
using namespace analysis;

// A nest over i below n and j below m, which adds at the position %at that some arithmetic gives.
class Nest {
 public:
  explicit Nest(const std::string& arithmetic)
      : module_(parse(with(R"(func @"f"(%a: [.f], %k: i) -> ([f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %sums: &[f] = zeros %k
  loop %n { (%i: i)
    loop %m { (%j: i)
      ARITHMETIC
      add_to %sums, %at, 1f
    }
  }
  %frozen: [f] = freeze %sums
  yield %frozen
})",
                           "ARITHMETIC", arithmetic))) {}

  const Function& function() const { return module_.functions.front(); }
  const Inst& outer() const { return *function().body.insts[3]; }
  const Inst& inner() const { return *outer().body().insts.front(); }
  const Inst& add() const { return *inner().body().insts.back(); }
  Value at() const { return add().operands[1]; }
  Stride stride(const Inst& loop) const { return Access::of(add(), outer()).stride(loop, Variance(function())); }

 private:
  Module module_;
};

const char* const kRowMajor = "%row: i = mul %i, %m\n%at: i = add %row, %j";

TEST_CASE("affine: a coefficient may be a size, and a quotient and its remainder make the whole") {
  const Nest flat(kRowMajor);
  CHECK(is_affine(affine(flat.at()), flat.outer()));
  CHECK(coefficient(affine(flat.at()), flat.outer()) == affine(flat.inner().count()));
  CHECK(constant_step(affine(flat.at()), flat.inner()) == 1);
  const Nest joined("%q: i = div %j, %k\n%r: i = mod %j, %k\n%whole: i = mul %k, %q\n%at: i = add %r, %whole");
  CHECK(affine(joined.at()) == affine(joined.inner().index()));
  const Nest square("%at: i = mul %i, %j");
  CHECK(!is_affine(affine(square.at()), square.outer()));
  CHECK(is_affine(affine(square.at()), square.inner()));
}

TEST_CASE("variance and strides: each loop sees an access move in its own way") {
  const Nest flat(kRowMajor);
  CHECK(flat.stride(flat.outer()) == Stride::kFixed);
  CHECK(flat.stride(flat.inner()) == Stride::kUnit);
  const Nest wrapped("%at: i = mod %j, %k");
  CHECK(wrapped.stride(wrapped.outer()) == Stride::kNone);
  CHECK(wrapped.stride(wrapped.inner()) == Stride::kIrregular);
}

TEST_CASE("dependence: iterations are apart if the step covers what the inner loops reach") {
  const auto conflicts = [](const std::string& arithmetic) {
    const Nest nest(arithmetic);
    return !find_conflicts(nest.outer()).empty();
  };
  CHECK(!conflicts(kRowMajor));
  CHECK(!conflicts("%at: i = sub %k, %i"));
  CHECK(conflicts("%at: i = add %i, %j"));
  CHECK(conflicts("%at: i = mul %i, %k"));
  CHECK(conflicts("%at: i = div %i, 2"));
  CHECK(conflicts(with(kRowMajor, "%i, %m", "%i, %n")));
  CHECK(conflicts(std::string(kRowMajor) + "\n%next: i = add %at, 1\nadd_to %sums, %next, 1f"));
}

TEST_CASE("ranges: a bound is a polynomial in what is known outside") {
  const Nest flat(kRowMajor);
  const Bound n = Bound::of({flat.outer().count()});
  const Bound m = Bound::of({flat.inner().count()});
  CHECK(bound_count(flat.at(), 0) == n * m + m);
  const Nest looked_up("%row: [f] = index %a, %i\n%x: f = index %row, %j\n%at: i = to_int %x");
  CHECK(!bound_count(looked_up.at(), 0));
  const Nest empty("%row: [f] = index %a, %i\n%x: f = index %row, %j\n%at: i = to_int %x\n%none: &[.f] = zeros %at, 0");
  walk(empty.outer(), [](const Inst& inst) {
    if (inst.op == Op::kZeros) CHECK(bound_elements(inst.result(), 0) == Bound());
  });
  CHECK(constant_bound(Nest("%at: i = min 7, %j").at()) == 7);
}

TEST_CASE("cost: it is a formula in the trip counts") {
  const Nest flat(kRowMajor);
  const auto trips = [&](Value count) { return count == flat.outer().count() ? 10 : 100; };
  CHECK(cost_of(flat.outer()).evaluate(trips) == 10 * (1 + 100 * (1 + 3)));
}

TEST_CASE("aliasing and liveness: a branch gives one of its tensors, which then outlives it") {
  const Module module = parse(R"(func @"f"(%a: &[f], %b: &[f], %c: b, %v: [f]) -> ([f]) {
  %own: &[f] = zeros 2
  %other: &[f] = zeros 2
  %frozen: [f] = freeze %own
  %chosen: [f] = if %c { yield %frozen } { yield %v }
  yield %chosen
})");
  const Region& body = module.functions[0].body;
  const Value own = body.insts[0]->result();
  CHECK(may_overlap(body.params[0], body.params[1]));
  CHECK(!may_overlap(own, body.params[0]));
  CHECK(choices_of(body.yields[0]) == Values{body.insts[2]->result(), body.params[3]});
  const ValueSet escaping = find_escaping(module.functions[0]);
  CHECK(escaping.contains(own));
  CHECK(!escaping.contains(body.insts[1]->result()));
}

TEST_CASE("value numbering: two accumulators are equal only if the same is added to them") {
  const auto are_equal = [](const std::string& second) {
    const std::string loop = R"(%rN: f = loop.sum 3 { (%iN: i)
  %zN: &[f] = zeros 3
  add_to %zN, %iN, 1f
  MORE
  %tN: [f] = freeze %zN
  %xN: f = index %tN, 0
  yield %xN
}
)";
    const Module module = parse("func @\"f\"() -> () {\n" + with(with(loop, "MORE", ""), "N", "1") +
                                with(with(loop, "MORE", second), "N", "2") + "}\n");
    const std::vector<Inst*>& insts = module.functions[0].body.insts;
    ValueNumbering number;
    number.add(*insts[0]);
    number.add(*insts[1]);
    return number(insts[0]->result()) == number(insts[1]->result());
  };
  CHECK(are_equal(""));
  CHECK(!are_equal("add_to %zN, %iN, 1f"));
}

TEST_CASE("guards: a test is one only if the loop does nothing without it") {
  const auto guards = [](const std::string& text) {
    const Module module = parse(text);
    std::size_t found = 0;
    walk(module.functions[0].body, [&](const Inst& inst) { found += find_guards(inst).size(); });
    return found;
  };
  CHECK(guards(kPaddedWindows) == 1);
  CHECK(guards(with(kPaddedWindows, "yield 0f", "yield 2f")) == 0);
}

}  // namespace
}  // namespace ksc::test
