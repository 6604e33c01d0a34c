// A call of a library keeps the loop around it out of SIMD lanes, even in a branch that no iteration takes. So:
//
//   loop n { if is_large k { library } else { loops } }    =>    if is_large k { the same } else { loop n { loops } }
//
// The commonest small sizes get a version each, in which `unroll-small` then leaves only scalars.
#include "analysis/cost.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

bool is_test(const Inst& inst) { return inst.is(Prim::kIsLarge); }

class LibraryChooser : public Rewriter {
 public:
  LibraryChooser(Builder& target, bool has_libraries) : Rewriter(target), has_libraries_(has_libraries) {}

 private:
  // Finds again what was found from the size ahead of the loop. Gives whether the value is such.
  bool refold(Value old, Value old_size, ValueMap<Value>& earlier) {
    if (old == old_size || earlier.contains(old)) return true;
    const Inst* def = def_if(old, Op::kScalar);
    if (def == nullptr || old.type() != kInt) return false;
    if (std::ranges::count_if(def->operands, [&](Value operand) { return refold(operand, old_size, earlier); }) == 0)
      return false;
    earlier[old] = map(old);
    return copy(*def), true;
  }

  // For the sizes from `rows` up.
  Values copy_by_size(const Inst& loop, Value old_size, std::int64_t rows) {
    const auto plain = [&] { return copy(loop), map_all(loop.results); };
    if (!old_size || rows > tuning.library.most_rows) return plain();
    const Value size = map(old_size);
    const auto fixed = [&] {
      ValueMap<Value> earlier;
      bind(old_size, Value::integer(rows));
      for (const Value value : free_values(loop)) refold(value, old_size, earlier);
      const Values results = plain();
      for (const auto& [old, general] : earlier) bind(old, general);
      return results;
    };
    return builder.branch(builder.eq(size, Value::integer(rows)), fixed,
                          [&] { return bind(old_size, size), copy_by_size(loop, old_size, rows + 1); });
  }

  void unswitch(const Inst& loop, const Values& tests) {
    const Values outcomes = map_all(tests);
    Value any = Value::boolean(false);
    for (const Value outcome : outcomes) any = builder.either(any, outcome);
    const bool has_one_size =
        tests.size() == 1 && analysis::estimate_cost(loop.body(), 1) <= tuning.library.largest_versioned_body;
    const auto large = [&] { return bind_all(tests, outcomes), copy_by_size(loop, {}, 0); };
    const auto small = [&] {
      bind_all(tests, Values(tests.size(), Value::boolean(false)));
      return copy_by_size(loop, has_one_size ? tests.front().def()->operands[0] : Value(), tuning.library.fewest_rows);
    };
    is_unswitched_ = true;
    bind_all(loop.results, builder.branch(any, large, small));
    is_unswitched_ = false;
    bind_all(tests, outcomes);
  }

  void visit(const Inst& inst) override {
    if (is_test(inst)) {
      const Value largest = Value::integer(tuning.library.largest_own);
      return bind(inst.result(), has_libraries_ ? builder.lt(largest, map(inst.operands[0])) : Value::boolean(false));
    }
    Values tests = inst.is_parallel() && !is_unswitched_ ? free_values(inst) : Values();
    std::erase_if(tests, [](Value value) { return def_if(value, Prim::kIsLarge) == nullptr; });
    tests.empty() ? copy(inst) : unswitch(inst, tests);
  }

  const bool has_libraries_;
  bool is_unswitched_ = false;
};

}  // namespace

bool choose_libraries(const Unit& unit) { return rewrite_where<LibraryChooser>(unit, is_test, !unit.target.is_gpu); }

}  // namespace ksc::opt
