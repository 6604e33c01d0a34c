//   acc = zeros n                                acc = allocate n
//   loop n { i: add_to acc, i, f(i) }     =>     loop n { i: store acc, i, f(i) }
//   add_to acc, k, x                             add_to acc, k, x
#include <algorithm>
#include <ranges>

#include "cpu/passes.h"
#include "ir/product.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// The addition by which the instruction, a nest of loops, reaches each element of the reference just once.
Inst* covering_add(Inst& inst, Value ref, ValueSpan sizes) {
  if (!inst.loop || inst.loop->is_conditional || inst.count() != sizes.front()) return nullptr;
  for (Inst* inner : inst.body().insts) {
    if (inner->operands.size() < 2 || inner->operands[0] != ref || inner->operands[1] != inst.index()) continue;
    if (inner->op != Op::kIndex) return inner->op == Op::kAddTo ? inner : nullptr;
    for (Inst* loop : inst.body().insts) {
      if (Inst* add = covering_add(*loop, inner->result(), sizes.subspan(1))) return add;
    }
  }
  return nullptr;
}

int count_writes(const Inst& inst, Value root) {
  int writes = 0;
  walk(inst,
       [&](const Inst& inner) { writes += static_cast<int>(std::ranges::count(written_refs(inner), root, root_of)); });
  return writes;
}

// Calls `try_storing` for each accumulator, with the first instruction that writes to it, if that does so at one place.
void for_each_first_write(const Region& region, const std::function<bool(Inst&, Value ref)>& try_storing) {
  ValueSet unwritten;
  for (Inst* inst : region.insts) {
    if (inst->op == Op::kZeros && inst->result().type().scalar != Scalar::kRecord) unwritten.insert(inst->result());
    for (const Value root : unwritten.empty() ? Values() : written_roots(*inst)) {
      if (unwritten.erase(root) > 0 && count_writes(*inst, root) == 1 && try_storing(*inst, root))
        root.def()->op = Op::kAllocate;
    }
    for (const Region& inner : inst->regions) for_each_first_write(inner, try_storing);
  }
}

bool store_by_loop(Inst& inst, Value ref) {
  Inst* add = covering_add(inst, ref, ref.def()->operands);
  if (add != nullptr) add->op = Op::kStore;
  return add != nullptr;
}

bool covers(const Product& product, Value ref) {
  const Matrix& total = product.total;
  const bool by_rows = total.column_stride.is_integer(1);
  const Values sizes = by_rows ? Values{product.rows, product.columns} : Values{product.columns, product.rows};
  return total.tensor == ref && sizes == ref.def()->operands && total.offset.is_integer(0) &&
         (by_rows || total.row_stride.is_integer(1)) && (by_rows ? total.row_stride : total.column_stride) == sizes[1];
}

// A product stands in a branch that tests for empty loops. The other side gets one with no terms.
bool store_by_product(Function& function, Inst& inst, Value ref) {
  const std::vector<Inst*> alone = {&inst};
  for (Inst* add : inst.op == Op::kIf ? inst.body().insts : alone) {
    if (add->op != Op::kAddProduct || !covers(Product::of(*add), ref)) continue;
    Product product = Product::of(*add);
    product.is_stored = true;
    add->number = product.attributes().number;
    if (add == &inst) return true;
    product.inner = Value::integer(0);
    product.left = product.right = {Value::zero(kFloat.stacked(true)), product.inner, product.inner, product.inner};
    Inst& clearing = function.new_inst(*add, add->origin);
    clearing.operands = product.operands();
    inst.regions[1].insts.push_back(&clearing);
    return true;
  }
  return false;
}

}  // namespace

bool skip_clearing(const Unit& unit) {
  for (const FunctionId id : unit.functions) for_each_first_write(unit.module[id].body, store_by_loop);
  return false;
}

bool store_products(const Unit& unit) {
  for (const FunctionId id : unit.functions) {
    Function& function = unit.module[id];
    for_each_first_write(function.body, [&](Inst& inst, Value ref) { return store_by_product(function, inst, ref); });
  }
  return false;
}

}  // namespace ksc::cpu
