#include "ir/walk.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

class Delayer {
 public:
  void reorder(Region& region) {
    for (Inst* inst : region.insts) {
      for (Region& inner : inst->regions) Delayer().reorder(inner);
      inst->op == Op::kSet ? void(waiting_.insert(inst)) : place(*inst);
    }
    for (Inst* inst : region.insts) release(inst);
    region.insts = std::move(order_);
  }

 private:
  void release(Inst* set) {
    if (waiting_.erase(set) > 0) place(*set);
  }

  void place(Inst& inst) {
    if (!waiting_.empty()) for_each_use(inst, [&](Value value) { release(value.def()); });
    order_.push_back(&inst);
  }

  std::unordered_set<const Inst*> waiting_;
  std::vector<Inst*> order_;
};

}  // namespace

bool delay_updates(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    if (contains_op(unit.module[id].body, Op::kSet)) Delayer().reorder(unit.module[id].body);
  }
  return false;
}

}  // namespace ksc::opt
