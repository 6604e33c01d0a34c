#include "transform/contract.h"

#include <algorithm>

#include "analysis/masks.h"
#include "ir/tensors.h"
#include "transform/contract_operands.h"
#include "transform/permute.h"

namespace ksc::transform {
namespace {

using namespace ir;
using namespace analysis;

Loops around(const ProductSite& site, Value value) {
  Loops loops = loops_of(site.path);
  std::erase_if(loops, [&](const Inst* loop) { return !is_inside(value, *loop); });
  return loops;
}

// Leaves out the iterations of the loop around the mask that no row lets through.
void cut_to_mask(Distribution& from, const Path& path, const Loops& axes, Contraction& contraction) {
  Builder& builder = from.builder;
  const Enclosure& mask = path[path.size() - 2];
  const Inst& loop = *path[path.size() - 3].owner;
  const Hull hull = find_hull(from.outside, mask.owner->operands[0], mask.is_then(), loop, from.nest);
  Contraction::Axis& axis = contraction.axes[static_cast<std::size_t>(std::ranges::find(axes, &loop) - axes.begin())];
  axis.count = builder.sub(hull.end, hull.first);
  for (std::size_t k = 0; Value & offset : contraction.offsets)
    offset = builder.add(offset, builder.mul(hull.first, axis.strides[k++]));
}

}  // namespace

Contractor::Contractor(Distribution& from, std::span<const ProductSite> sites) : from_(from), builder_(from.builder) {
  walk(from.nest, [&](const Inst& inst) {
    if (inst.op == Op::kFreeze) freezes_[inst.operands[0]] = inst.result();
    const bool is_site = std::ranges::count(sites, &inst, &ProductSite::add) > 0;
    for (const Value ref : is_site ? Values() : written_refs(inst)) otherwise_written_.insert(root_of(ref));
  });
}

void Contractor::take_out(const ProductSite& site, Total total, const std::function<void(const Access&)>& add_terms) {
  if (site.add == nullptr) {
    const Distribution::Table table = from_.zeros(Scalar::kFloat, around(site, site.sum));
    add_terms(element_of(table));
    return from_.supply(site.sum, table);
  }
  const Access target = target_of(site);
  from_.drop(*site.add);
  if (total == Total::kInPlace) return add_terms(target);
  const Distribution::Table table =
      from_.zeros(Scalar::kFloat, from_.analyses.variance().varying_loops(target.positions, loops_of(site.path)));
  add_terms(element_of(table));
  total == Total::kStaged ? add_where_in_range(site.path, table, target) : scatter(site.path, table, target);
}

// An accumulator of the nest's own gains an axis for each loop around it.
Access Contractor::target_of(const ProductSite& site) {
  const Access target = Access::of(*site.add, from_.nest);
  if (!from_.holds(target.tensor)) return {from_.outside.map(target.tensor), target.positions};
  const Value supplied = otherwise_written_.contains(target.tensor) ? target.tensor : freezes_.at(target.tensor);
  if (!from_.is_supplied(supplied))
    from_.supply(supplied, from_.zeros(Scalar::kFloat, around(site, target.tensor), target.tensor.def()->operands));
  return element_of(from_.table(supplied), target.positions);
}

void Contractor::if_any(const Path& path, const std::function<void()>& make) {
  Value runs = Value::boolean(true);
  for (const Inst* loop : loops_of(path)) runs = builder_.both(runs, builder_.is_positive(from_.count(*loop)));
  builder_.when(runs, make);
}

// The flat offset of an element, with a part of each position in place of the whole.
Value Contractor::flatten(const Access& access, const std::function<Affine(Affine)>& part) {
  Value flat = Value::integer(0);
  for (int axis = 0; const Value position : access.positions) {
    const Value along = analysis::emit(from_.outside, part(affine(position)));
    flat = builder_.add(builder_.mul(flat, builder_.size(access.tensor, axis++)), along);
  }
  return flat;
}

Contraction Contractor::describe(const std::array<Access, 3>& accesses, const Loops& axes) {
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

void Contractor::emit(const Contraction& contraction, const ProductTerm& term, unsigned flags) {
  flags |=
      (term.is_negated ? kNegated : 0U) | (term.is_guarded ? kGuarded : 0U) | (term.guards_right ? kGuardsRight : 0U);
  builder_.emit({.op = Op::kContract, .flags = flags}, contraction.operands(), std::span<Type>());
}

// Adds each element of the table to its place in the target, where the target has one. The places are affine, so this
// runs none of the old nest, whose branches would leave some of them out.
void Contractor::add_where_in_range(const Path& path, const Distribution::Table& table, const Access& target) {
  const Value tensor = builder_.freeze(table.tensor);
  Statement statement(from_, path, {});
  const auto here = [&](ValueSpan positions) {
    Values values;
    for (const Value position : positions)
      values.push_back(analysis::emit(builder_, affine(position), [&](Value old) { return statement.map(old); }));
    return values;
  };
  statement.enter(table.loops, [&] {
    const Value addend = index_all(builder_, tensor, here(element_of(table).positions));
    const Values at = here(target.positions);
    const Value row = index_all(builder_, target.tensor, ValueSpan(at).first(at.size() - 1));
    builder_.when(is_element(builder_, row, at.back()), [&] { builder_.add_to(row, at.back(), addend); });
  });
}

// For places that are looked up. It runs the old nest up to the statement, for the lookups and their checks.
void Contractor::scatter(const Path& path, const Distribution::Table& table, const Access& target) {
  const Value tensor = builder_.freeze(table.tensor);
  Statement statement(from_, path, target.positions);
  for (const Inst* loop : loops_of(path)) statement.set_index(*loop, Value::integer(0));
  const auto add = [&](Distribution::Copier& copier) {
    const Value addend = index_all(builder_, tensor, copier.map_all(element_of(table).positions));
    add_at(builder_, target.tensor, copier.map_all(target.positions), addend);
  };
  if_any(path, [&] { statement.enter(table.loops, [&] { statement.run(add); }); });
}

void contract(Distribution& from, std::span<const ProductSite> sites) {
  Contractor contractor(from, sites);
  const auto add_term = [&](const ProductSite& site, const ProductTerm& term, const Access& total) {
    materialize_operands(from, site.path, term);
    const Roles roles = find_roles(from, site.path, term, total);
    contractor.if_any(site.path, [&] {
      const auto [left, right] = find_operands(from, site, term, roles);
      Loops axes = loops_of(site.path);
      for (const Loops& role : roles) std::erase(axes, role.back()), axes.push_back(role.back());
      Contraction contraction = contractor.describe({total, left, right}, axes);
      if (site.is_masked()) cut_to_mask(from, site.path, axes, contraction);
      contractor.emit(contraction, term);
    });
  };
  for (const ProductSite& site : sites) {
    from.builder.origin = site.path.back().owner->origin;
    from.builder.remark(from.builder.origin, site.is_masked() ? "done as a matrix product, on both sides of its mask"
                                                              : "done as a matrix product");
    using enum Contractor::Total;
    contractor.take_out(site,
                        site.is_masked()  ? kStaged
                        : site.scatters() ? kScattered
                                          : kInPlace,
                        [&](const Access& total) {
                          for (const ProductTerm& term : site.terms) add_term(site, term, total);
                        });
  }
}

}  // namespace ksc::transform
