#include <algorithm>
#include <cmath>

#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

class DivisionRelaxer : public Rewriter {
 public:
  DivisionRelaxer(Builder& target, const Users& users) : Rewriter(target), users_(users) {}

  static bool divides_by_constant(const Inst& inst) {
    return inst.is(Prim::kDiv) && inst.operands[1].is_constant() && inst.result().type() == kFloat;
  }

 private:
  bool only_feeds_approximations(Value value) const {
    return std::ranges::all_of(lookup(users_, value), [&](const Inst* user) {
      if (user == nullptr || user->op != Op::kScalar) return false;
      return is_approximate(user->prim) || (user->is(Prim::kNeg) && only_feeds_approximations(user->result()));
    });
  }

  void visit(const Inst& inst) override {
    if (!divides_by_constant(inst) || !only_feeds_approximations(inst.result())) return copy(inst);
    const Value reciprocal = builder.number(1 / inst.operands[1].as_number());
    const bool is_normal = builder.module().arithmetic.float_bits == 32
                               ? std::isnormal(static_cast<float>(reciprocal.as_number()))
                               : std::isnormal(reciprocal.as_number());
    if (!is_normal) return copy(inst);
    bind(inst.result(), builder.mul(map(inst.operands[0]), reciprocal));
  }

  const Users& users_;
};

}  // namespace

bool relax_divisions(const Unit& unit) {
  if (unit.module.arithmetic.strict) return false;
  for (const FunctionId id : unit.functions) {
    if (contains(unit.module[id].body, DivisionRelaxer::divides_by_constant))
      rewrite_function<DivisionRelaxer>(unit.module, id, find_users(unit.module[id]));
  }
  return false;
}

}  // namespace ksc::opt
