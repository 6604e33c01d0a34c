#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

class TotalSettler : public Rewriter {
 public:
  using Rewriter::Rewriter;

  static bool is_open(const Inst& inst) { return inst.is(Prim::kAccumulate); }

 private:
  void visit(const Inst& inst) override {
    is_open(inst) ? bind(inst.result(), builder.scalar(Prim::kAdd, map_all(inst.operands))) : copy(inst);
  }
};

}  // namespace

bool settle_totals(const Unit& unit) { return rewrite_where<TotalSettler>(unit, TotalSettler::is_open); }

}  // namespace ksc::opt
