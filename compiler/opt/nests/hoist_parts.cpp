// A loop that varies as a whole may still have results that do not. A Jacobian taken column by column finds the
// function's value again beside each tangent:
//
//   loop columns { c: loop n { i:                    ys = loop.stack n { i: yield sum f(i) }
//     y, dy = sum f(i), df(i, c)            =>       loop columns { c: loop n { i:
//     ... } }                                          y = ys[i]; dy = sum df(i, c); ... } }
#include <algorithm>

#include "ir/walk.h"
#include "opt/nests/split_nests.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Some results of the loop that ends the path.
struct Site {
  Path path;
  Values results;
};
using Sites = NestSites<Site>;

// Then a table of its values takes no more memory than it already does.
bool makes_tensor(const Inst* loop) {
  return std::ranges::count(loop->loop->outputs, Combine::kStack, &Output::combine) > 0;
}

Sites find_sites(const Function& function) {
  if (loop_depth(function.body) <= 1) return {};
  const Dependence depends(function);
  const PlainLoops plain;
  Sites sites;
  for_each_statement(function, [&](const Path& path) {
    const Inst* loop = path.back().child;
    if (loop == nullptr || !loop->loop) return;
    // From the innermost loop that any result is free of.
    for (auto first = path.end(); first != path.begin() && (--first)->is_loop();) {
      Site site{{first, path.end()}, loop->results};
      std::erase_if(site.results, [&](Value result) {
        return depends(result, *first->owner) || (result.type().is_counted() && site.path.size() > 1);
      });
      if (site.results.empty() && makes_tensor(first->owner)) continue;
      if (!site.results.empty() && is_rectangular(site.path, plain)) sites[first->owner].push_back(std::move(site));
      return;
    }
  });
  return sites;
}

void take_out(Builder& builder, Rewriter& /*outside*/, NestSplitter& splitter, const Site& site) {
  builder.remark(site.path.back().child->origin, "partly moved out of a loop that those parts do not vary in");
  splitter.lift_invariants(site.path, site.results);
}

}  // namespace

bool hoist_parts(const Unit& unit) { return split_nests(unit, find_sites, take_out); }

}  // namespace ksc::opt
