#include "transform/contract.h"

#include <algorithm>

#include "ir/contraction.h"
#include "ir/tensors.h"
#include "transform/contract_operands.h"
#include "transform/permute.h"

namespace ksc::transform {
namespace {

using namespace ir;
using namespace analysis;

class Contractor {
 public:
  Contractor(Distribution& from, std::span<const ProductSite> sites) : from_(from), builder_(from.builder) {
    walk(from.nest, [&](const Inst& inst) {
      if (inst.op == Op::kFreeze) freezes_[inst.operands[0]] = inst.result();
      const bool is_site = std::ranges::count(sites, &inst, &ProductSite::add) > 0;
      for (const Value ref : is_site ? Values() : written_refs(inst)) otherwise_written_.insert(root_of(ref));
    });
  }

  void take_out(const ProductSite& site) {
    builder_.origin = site.path.back().owner->origin;
    builder_.remark(builder_.origin, site.is_masked() ? "done as a matrix product, for both sides of the diagonal"
                                                      : "done as a matrix product");
    site.add != nullptr ? take_out_add(site) : take_out_sum(site);
  }

 private:
  void take_out_sum(const ProductSite& site) {
    const Distribution::Table table = from_.zeros(Scalar::kFloat, around(site, site.sum));
    add_terms(site, element_of(table));
    from_.supply(site.sum, table);
  }

  void take_out_add(const ProductSite& site) {
    const Access target = target_of(site);
    from_.drop(*site.add);
    if (!site.is_masked()) return add_terms(site, target);
    // Only the places that the branch adds to need exist.
    const Distribution::Table table =
        from_.zeros(Scalar::kFloat, from_.analyses.variance().varying_loops(target.positions, loops_of(site.path)));
    add_terms(site, element_of(table));
    add_where_in_range(site.path, table, target);
  }

  static Loops around(const ProductSite& site, Value value) {
    Loops loops = loops_of(site.path);
    std::erase_if(loops, [&](const Inst* loop) { return !is_inside(value, *loop); });
    return loops;
  }

  // An accumulator of the nest's own gains an axis for each loop around it.
  Access target_of(const ProductSite& site) {
    const Access target = Access::of(*site.add, from_.nest);
    if (!from_.holds(target.tensor)) return {from_.outside.map(target.tensor), target.positions};
    const Value supplied = otherwise_written_.contains(target.tensor) ? target.tensor : freezes_.at(target.tensor);
    if (!from_.is_supplied(supplied))
      from_.supply(supplied, from_.zeros(Scalar::kFloat, around(site, target.tensor), target.tensor.def()->operands));
    return element_of(from_.table(supplied), target.positions);
  }

  void add_terms(const ProductSite& site, const Access& total) {
    Value runs = Value::boolean(true);
    for (const Inst* loop : loops_of(site.path)) runs = builder_.both(runs, builder_.is_positive(from_.count(*loop)));
    for (const ProductTerm& term : site.terms) {
      materialize_operands(from_, site.path, term);
      const Roles roles = find_roles(from_, site.path, term, total);
      builder_.when(runs, [&] {
        const auto [left, right] = find_operands(from_, site, term, roles);
        Loops axes = loops_of(site.path);
        for (const Loops& role : roles) std::erase(axes, role.back()), axes.push_back(role.back());
        const unsigned flags = (term.is_negated ? kNegated : 0U) | (term.is_guarded ? kGuarded : 0U);
        builder_.emit({.op = Op::kContract, .flags = flags}, describe({total, left, right}, axes).operands(),
                      std::span<Type>());
      });
    }
  }

  // The flat offset of an element, with a part of each position in place of the whole.
  Value flatten(const Access& access, const std::function<Affine(Affine)>& part) {
    Value flat = Value::integer(0);
    for (int axis = 0; const Value position : access.positions) {
      const Value along = emit(builder_, part(affine(position)), [&](Value old) { return from_.outside.map(old); });
      flat = builder_.add(builder_.mul(flat, builder_.size(access.tensor, axis++)), along);
    }
    return flat;
  }

  Contraction describe(const std::array<Access, 3>& accesses, const Loops& axes) {
    const auto at_start = [&](Affine form) {
      for (const Inst* loop : axes) form = without(form, *loop);
      return form;
    };
    Contraction contraction;
    for (const Inst* loop : axes) contraction.axes.push_back({from_.count(*loop), {}});
    for (std::size_t k = 0; k < accesses.size(); ++k) {
      contraction.tensors[k] = accesses[k].tensor;
      contraction.offsets[k] = flatten(accesses[k], at_start);
      for (std::size_t axis = 0; axis < axes.size(); ++axis)
        contraction.axes[axis].strides[k] =
            flatten(accesses[k], [&](const Affine& form) { return coefficient(form, *axes[axis]); });
    }
    return contraction;
  }

  // Adds each element of the table to its place in the target, where the target has one.
  void add_where_in_range(const Path& path, const Distribution::Table& table, const Access& target) {
    const Value tensor = builder_.freeze(table.tensor);
    Statement statement(from_, path, {});
    const auto here = [&](ValueSpan positions) {
      Values values;
      for (const Value position : positions)
        values.push_back(emit(builder_, affine(position), [&](Value old) { return statement.map(old); }));
      return values;
    };
    statement.enter(table.loops, [&] {
      const Value addend = index_all(builder_, tensor, here(element_of(table).positions));
      const Values at = here(target.positions);
      const Value row = index_all(builder_, target.tensor, ValueSpan(at).first(at.size() - 1));
      builder_.when(is_element(builder_, row, at.back()), [&] { builder_.add_to(row, at.back(), addend); });
    });
  }

  Distribution& from_;
  Builder& builder_;
  ValueMap<Value> freezes_;
  ValueSet otherwise_written_;
};

}  // namespace

void contract(Distribution& from, std::span<const ProductSite> sites) {
  Contractor contractor(from, sites);
  for (const ProductSite& site : sites) contractor.take_out(site);
}

}  // namespace ksc::transform
