// Note [Narrow elements]
//
// A tensor may hold 16-bit elements, but no scalar is narrow: a load widens, and a store rounds to nearest even. Only
// the parameters and results of entries are such tensors, and they become so late, once the loops have their shape. So
// no earlier pass knows of them, and nothing is rounded twice.
//
//   f(x: [f], w: [f]):                        f(x: [bf16], w: [bf16]):
//                                               wide = a copy of w, as [f]
//     y: &[f] = allocate n              =>      y: &[bf16] = allocate n
//     loop n { i:                               loop n { i:
//       store y, i, x[i] * g(w) }                 store y, i, x[i] * g(wide) }
//
// A tensor changes type where it lies if the entry only loads or only stores its elements. Any other is copied, such as
// the operand of a call, and an accumulator. So is a factor of a product, unless a GPU's library takes both as they
// are.
#include <algorithm>

#include "analysis/nest.h"
#include "analysis/variance.h"
#include "cpu/passes.h"
#include "ir/contraction.h"
#include "ir/tensors.h"

namespace ksc::cpu {
namespace {

using namespace ir;

Value copy_as(Builder& builder, Value tensor, Scalar elements);

void copy_rows(Builder& builder, Value ref, Value tensor) {
  for_each(builder, builder.size(tensor), [&](Value index) {
    const Value row = builder.index(tensor, index);
    if (ref.type().rank() > 1) return copy_rows(builder, builder.index(ref, index), row);
    builder.store(ref, index, row.type().is_tensor() ? copy_as(builder, row, ref.type().scalar) : row);
  });
}

Value copy_as(Builder& builder, Value tensor, Scalar elements) {
  if (tensor.type().scalar == elements) return tensor;
  const Value ref = builder.allocate(tensor.type().with_scalar(elements), builder.sizes(tensor));
  copy_rows(builder, ref, tensor);
  return builder.freeze(ref);
}

// The tensors of which some loop loads the same element in each iteration.
ValueSet find_reloaded(const Function& function) {
  const analysis::Variance variance(function);
  ValueSet reloaded;
  analysis::for_each_statement(function, [&](const analysis::Path& path) {
    const Inst* load = path.back().child;
    if (load == nullptr || load->op != Op::kIndex || load->result().type().is_tensor()) return;
    const auto moves_it = [&](const Inst* loop) { return variance.varies(load->result(), *loop); };
    if (!std::ranges::all_of(analysis::loops_of(path), moves_it)) reloaded.insert(root_of(load->operands[0]));
  });
  return reloaded;
}

class Narrower : public Rewriter {
 public:
  Narrower(Builder& target, const Function& function, const Target& machine)
      : Rewriter(target),
        body_(function.body),
        users_(find_users(function)),
        multiplies_narrow_(machine.is_gpu),
        // A GPU would sooner widen an element many times than launch one more kernel.
        reloaded_(machine.is_gpu ? ValueSet() : find_reloaded(function)) {}

  // The builder's function has the new signature.
  Values run() {
    const std::vector<Type>& types = builder.function().results;
    for (std::size_t k = 0; k < types.size(); ++k) {
      const Value buffer = types[k].is_narrow() ? sole_buffer_of(without_rebox(body_.yields[k])) : Value();
      if (buffer) narrowed_.insert(buffer);
    }
    builder.origin = {builder.function().location};
    Values arguments = builder.params();
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (arguments[k].type().is_narrow()) narrow_params_[body_.params[k]] = arguments[k];
    }
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const Value old = body_.params[k];
      if (arguments[k].type().is_narrow() && (reloaded_.contains(old) || !is_only_loaded(old)))
        arguments[k] = copy_as(builder, arguments[k], Scalar::kFloat);
    }
    Values results = splice(body_, arguments);
    for (std::size_t k = 0; k < types.size(); ++k) results[k] = copy_as(builder, results[k], types[k].scalar);
    return results;
  }

 private:
  bool is_narrow_product(const Inst& inst) const {
    return multiplies_narrow_ && inst.op == Op::kContract && !inst.has(kGuarded) &&
           narrow_params_.contains(inst.operands[Contraction::kLeft]) &&
           narrow_params_.contains(inst.operands[Contraction::kRight]);
  }

  bool is_only_loaded(Value view) const {
    return !view.type().is_tensor() || std::ranges::all_of(lookup(users_, view), [&](const Inst* user) {
      if (user == nullptr) return false;
      const bool looks = user->op == Op::kSize || user->op == Op::kIndex || user->op == Op::kRebox;
      return looks ? is_only_loaded(user->result()) : is_narrow_product(*user);
    });
  }

  bool is_only_stored(Value ref, const Inst* freeze) const {
    return std::ranges::all_of(lookup(users_, ref), [&](const Inst* user) {
      return user == freeze || user->op == Op::kSize || user->op == Op::kStore ||
             (user->op == Op::kIndex && is_only_stored(user->result(), freeze));
    });
  }

  bool is_only_returned(Value tensor) const {
    return std::ranges::all_of(lookup(users_, tensor), [&](const Inst* user) {
      return user == nullptr || user->op == Op::kSize || (user->op == Op::kRebox && is_only_returned(user->result()));
    });
  }

  // The allocation that a result is stored in, if nothing else would see it rounded. Else null.
  Value sole_buffer_of(Value result) const {
    const Inst* freeze = def_if(result, Op::kFreeze);
    const bool is_sole = freeze != nullptr && def_if(freeze->operands[0], Op::kAllocate) != nullptr &&
                         result.type().is_dense() && is_only_stored(freeze->operands[0], freeze) &&
                         is_only_returned(result) && std::ranges::count(body_.yields, result, without_rebox) == 1;
    return is_sole ? freeze->operands[0] : Value();
  }

  void visit(const Inst& inst) override {
    if (is_narrow_product(inst)) {
      Values operands = map_all(inst.operands);
      for (const std::size_t k : {Contraction::kLeft, Contraction::kRight})
        operands[k] = narrow_params_.at(inst.operands[k]);
      return void(builder.emit(inst, std::move(operands), std::span<Type>()));
    }
    if (inst.op != Op::kAllocate || !narrowed_.contains(inst.result())) return copy(inst);
    const Type type = inst.result().type().with_scalar(builder.module().storage.elements);
    bind(inst.result(), builder.allocate(type, map_all(inst.operands)));
  }

  const Region& body_;
  const Users users_;
  const bool multiplies_narrow_;
  const ValueSet reloaded_;
  ValueMap<Value> narrow_params_;
  ValueSet narrowed_;
};

}  // namespace

bool narrow_elements(const Unit& unit) {
  Storage storage = unit.module.storage;
  storage.cell_params.clear();  // They are cells already.
  if (storage.elements == Scalar::kFloat) return false;
  for (Entry& entry : unit.module.entries) entry.fast_params = storage.params(entry.fast_params);
  for (const FunctionId id : unit.functions) {
    if (!unit.graph.is_entry(id)) continue;
    Function& function = unit.module[id];
    function.params = storage.params(function.params);
    function.results = storage.results(function.results);
    replace_body(unit.module, id, [&](Builder& builder) { return Narrower(builder, function, unit.target).run(); });
  }
  return true;
}

}  // namespace ksc::cpu
