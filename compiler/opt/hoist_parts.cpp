// A loop that varies as a whole may still have results that do not. A Jacobian taken column by column finds the
// function's value again beside each tangent:
//
//   loop columns { c: loop n { i:                    ys = loop.stack n { i: yield sum f(i) }
//     y, dy = sum f(i), df(i, c)            =>       loop columns { c: loop n { i:
//     ... } }                                          y = ys[i]; dy = sum df(i, c); ... } }

#include "opt/passes.h"
#include "transform/distribute.h"

namespace ksc::opt {
namespace {

using namespace ir;
using namespace analysis;

// Then a table of its values takes no more memory than it already does.
bool makes_tensor(const Inst* loop) { return loop->has_output(Combine::kStack); }

transform::Plan plan(const Analyses& analyses) {
  transform::Plan plan;
  if (loop_depth(analyses.function.body) <= 1) return plan;
  for_each_statement(analyses.function, [&](const Path& whole) {
    const Inst* loop = whole.back().child;
    if (loop == nullptr || !loop->loop) return;
    // From the innermost loop that any result is invariant in.
    for (auto first = whole.end(); first != whole.begin() && (--first)->is_loop();) {
      const Path path(first, whole.end());
      Values results = loop->results;
      std::erase_if(results, [&](Value result) {
        return analyses.variance().varies(result, *first->owner) || (result.type().is_counted() && path.size() > 1);
      });
      if (results.empty() && makes_tensor(first->owner)) continue;
      if (results.empty() || !analyses.is_permutable(path)) return;
      plan[first->owner].emplace_back([=](transform::Distribution& from) {
        from.builder.remark(loop->origin, "partly moved out of a loop that those parts do not vary in");
        from.materialize_invariants(path, results);
      });
      return;
    }
  });
  return plan;
}

}  // namespace

bool hoist_parts(const Unit& unit) { return transform::distribute(unit, plan); }

}  // namespace ksc::opt
