// A call of a library keeps the loop around it out of SIMD lanes, even in a branch that no iteration takes. So:
//
//   loop n { if is_large k { library } else { loops } }    =>    if is_large k { the same } else { loop n { loops } }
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
  void unswitch(const Inst& loop, const Values& tests) {
    const Values outcomes = map_all(tests);
    Value any = Value::boolean(false);
    for (const Value outcome : outcomes) any = builder.either(any, outcome);
    const auto version = [&](const Values& values) {
      return [&] { return bind_all(tests, values), copy(loop), map_all(loop.results); };
    };
    is_unswitched_ = true;
    bind_all(loop.results,
             builder.branch(any, version(outcomes), version(Values(tests.size(), Value::boolean(false)))));
    is_unswitched_ = false;
    bind_all(tests, outcomes);
  }

  void visit(const Inst& inst) override {
    if (is_test(inst)) {
      const Value largest = Value::integer(tuning.library.largest_own);
      return bind(inst.result(), has_libraries_ ? builder.lt(largest, map(inst.operands[0])) : Value::boolean(false));
    }
    Values tests = inst.loop && !inst.is_sequential() && !is_unswitched_ ? free_values(inst) : Values();
    std::erase_if(tests, [](Value value) { return def_if(value, Prim::kIsLarge) == nullptr; });
    tests.empty() ? copy(inst) : unswitch(inst, tests);
  }

  const bool has_libraries_;
  bool is_unswitched_ = false;
};

}  // namespace

bool choose_libraries(const Unit& unit) { return rewrite_where<LibraryChooser>(unit, is_test, !unit.target.is_gpu); }

}  // namespace ksc::opt
