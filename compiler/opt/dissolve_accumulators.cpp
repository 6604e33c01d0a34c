//   acc = zeros n                               a = loop.stack n { i: yield f(i) }
//   loop n { i: add_to acc, i, f(i) }    =>     t = loop.stack n { j: yield a[j] + (j == k ? x : 0) }
//   add_to acc, k, x
//   t = freeze acc
//
// Fusion then joins the loops. For a matrix, each iteration gets an accumulator for its own row, which the next round
// dissolves in its turn.
#include <algorithm>

#include "analysis/dependence.h"
#include "ir/ragged.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "target/tuning.h"

namespace ksc::opt {
namespace {

using namespace ir;

struct Plan {
  ValueSet accumulators;
  std::unordered_map<const Inst*, Values> filled_by;  // The accumulators that each loop fills.

  bool empty() const { return accumulators.empty(); }
};

bool is_short(const Inst& zeros) {
  const Value size = zeros.operands[0];
  return zeros.operands.size() == 1 && size.is_constant() && size.as_integer() > 0 &&
         size.as_integer() <= tuning.fusion.longest_literal;
}

// The loop that takes the position once through the tensor's rows, if one does.
const Inst* loop_over_rows(Value position, Value rows, ValueSpan checked) {
  const auto counts_rows = [&](Value count) {
    const Inst* size = def_if(count, Op::kSize);
    return (size != nullptr && size->operands[0] == rows) || (stacked_yield(rows) && rows.def()->count() == count);
  };
  const Inst* loop = loop_of_index(position);
  if (loop == nullptr || loop->loop->is_conditional) return nullptr;
  const auto equates_them = [&](Value condition) {
    const Inst* equal = def_if(condition, Prim::kEq);
    return equal != nullptr && std::ranges::count(equal->operands, loop->count()) > 0 &&
           std::ranges::any_of(equal->operands, counts_rows);
  };
  return counts_rows(loop->count()) || std::ranges::any_of(checked, equates_them) ? loop : nullptr;
}

using Parents = std::unordered_map<const Inst*, const Inst*>;

const Inst* parent_in(const Parents& parents, const Inst* inst) {
  return parents.contains(inst) ? parents.at(inst) : nullptr;
}

// Whether it takes a row of an accumulator, to add to a few elements of that beside the accumulator's own instruction.
bool adds_only_points(const Inst& user, const Users& users, const Parents& parents) {
  if (parent_in(parents, &user) != parent_in(parents, user.operands[0].def())) return false;
  if (user.op != Op::kIndex) return user.op == Op::kAddTo;
  const std::vector<const Inst*> next = lookup(users, user.result());
  return std::ssize(next) <= tuning.small.most_elements && std::ranges::all_of(next, [&](const Inst* each) {
           return each != nullptr && !each->operands.empty() && each->operands[0] == user.result() &&
                  adds_only_points(*each, users, parents);
         });
}

void plan_region(const Region& region, const Users& users, const Parents& parents, Plan& plan) {
  const auto parent_of = [&](const Inst* inst) { return parent_in(parents, inst); };
  Values checked;  // The conditions, so far.
  for (const Inst* zeros : region.insts) {
    for (const Region& inner : zeros->regions) plan_region(inner, users, parents, plan);
    if (zeros->op == Op::kCheck) checked.push_back(zeros->operands[0]);
    const bool is_ragged = zeros->op == Op::kZerosLike && has_flat_form(zeros->result().type()) &&
                           ragged_levels(zeros->result().type()) == 1;
    if (zeros->op != Op::kZeros && !is_ragged) continue;
    std::vector<const Inst*> loops;
    std::size_t point_adds = 0;
    const auto can_go = [&](const Inst* user) {
      if (user->op == Op::kFreeze) return true;
      if (user->op != Op::kAddTo && user->op != Op::kIndex) return false;
      if (user->op == Op::kAddTo && parent_of(user) == parent_of(zeros)) {
        return (is_short(*zeros) && user->operands[1].is_constant()) || ++point_adds <= tuning.fusion.point_adds;
      }
      if (!is_ragged && adds_only_points(*user, users, parents)) return ++point_adds <= tuning.fusion.point_adds;
      const Inst* loop = is_ragged ? loop_over_rows(user->operands[1], zeros->operands[0], checked)
                                   : analysis::spanning_loop(user->operands[1], zeros->operands[0]);
      if (loop == nullptr || loop->index().depth() != zeros->result().depth() + 1) return false;
      if (std::ranges::count(loops, loop) == 0) loops.push_back(loop);
      return user->op == Op::kIndex || parent_of(user) == loop;
    };
    if (!std::ranges::all_of(lookup(users, zeros->result()), can_go) || (is_ragged && loops.size() != 1)) continue;
    // With no reader to fuse it into, the loop that adds the points would only be one more pass.
    const auto is_only_returned = [&](const Inst* user) {
      return user->op == Op::kFreeze && lookup(users, user->result()) == std::vector<const Inst*>{nullptr};
    };
    if (point_adds > 0 && loops.size() == 1 && std::ranges::any_of(lookup(users, zeros->result()), is_only_returned))
      continue;
    plan.accumulators.insert(zeros->result());
    for (const Inst* loop : loops) plan.filled_by[loop].push_back(zeros->result());
  }
}

Plan make_plan(const Function& function) {
  if (!contains(function.body, [](const Inst& inst) { return has(inst.op, kAllocates); })) return {};
  Parents parents;
  walk(function.body, [&](const Inst& inst) {
    for (const Region& region : inst.regions) {
      for (const Inst* inner : region.insts) parents[inner] = &inst;
    }
  });
  Plan plan;
  plan_region(function.body, find_users(function), parents, plan);
  return plan;
}

class Dissolver : public Rewriter {
 public:
  Dissolver(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  // What has been added to an accumulator.
  struct Parts {
    Values tensors;
    std::vector<std::pair<Values, Value>> points;  // The positions and an addend.
    Value row;  // In a loop that fills it: the sum so far, or the reference to this iteration's row.
    bool is_filling = false;
  };

  Value sum(Value total, Value addend) { return total ? builder.add(total, addend) : addend; }

  void visit_filling_loop(const Inst& loop, const Values& accumulators) {
    const auto row_sizes = [&](Value accumulator) {
      return map_all(ValueSpan(accumulator.def()->operands).subspan(1));
    };
    std::vector<Output> outputs;
    for (const Value accumulator : accumulators) outputs.push_back({Combine::kStack, row_sizes(accumulator)});
    const auto body = [&](Value index, ValueSpan carried) {
      for (const Value accumulator : accumulators) {
        Parts& parts = parts_[accumulator];
        parts.is_filling = true;
        parts.row = !accumulator.type().is_dense()
                        ? builder.zeros_like(builder.index(map(accumulator.def()->operands[0]), index))
                    : accumulator.type().axes > 1 ? builder.zeros(accumulator.type().scalar, row_sizes(accumulator))
                                                  : Value();
      }
      Iteration iteration = iterate(loop, index, carried);
      for (std::size_t k = 0; k < accumulators.size(); ++k) {
        Parts& parts = parts_[accumulators[k]];
        parts.is_filling = false;
        iteration.add(parts.row.type().is_ref ? builder.freeze(parts.row) : parts.row, outputs[k]);
      }
      return iteration;
    };
    const Values results = copy_loop(loop, body);
    bind_all(loop.results, results);
    for (std::size_t k = 0; k < accumulators.size(); ++k)
      parts_[accumulators[k]].tensors.push_back(results[loop.results.size() + k]);
  }

  Value element(const Parts& parts, ValueSpan indices, Scalar scalar) {
    const Value zero = Value::zero({scalar});
    Value total;
    for (const Value tensor : parts.tensors) total = sum(total, index_all(builder, tensor, indices));
    for (const auto& [positions, addend] : parts.points) {
      Value is_here = Value::boolean(true);
      for (std::size_t axis = 0; axis < positions.size(); ++axis)
        is_here = builder.both(is_here, builder.eq(indices[axis], positions[axis]));
      if (!is_here.is_boolean(false)) total = sum(total, builder.select(is_here, addend, zero));
    }
    return total ? total : zero;
  }

  Value finished(const Inst& zeros) {
    const Parts& parts = parts_[zeros.result()];
    const Scalar scalar = zeros.result().type().scalar;
    if (parts.tensors.size() == 1 && parts.points.empty()) return parts.tensors.front();
    if (is_short(zeros) && !parts.points.empty()) {
      Values elements;
      while (std::ssize(elements) < zeros.operands[0].as_integer())
        elements.push_back(element(parts, Values{Value::integer(std::ssize(elements))}, scalar));
      return builder.literal({scalar}, std::move(elements));
    }
    return build_one(builder, map_all(zeros.operands),
                     [&](ValueSpan indices) { return element(parts, indices, scalar); });
  }

  void visit(const Inst& inst) override {
    if (const auto filled = plan_.filled_by.find(&inst); filled != plan_.filled_by.end())
      return visit_filling_loop(inst, filled->second);
    if (has(inst.op, kAllocates) && plan_.accumulators.contains(inst.result())) return;
    if (inst.operands.empty()) return copy(inst);
    const Value target = inst.operands[0];
    if (!plan_.accumulators.contains(target) && !point_rows_.contains(target)) return copy(inst);
    if (inst.op == Op::kFreeze) return bind(inst.result(), finished(*target.def()));
    Parts& parts = parts_[root_of(target)];
    if (parts.is_filling && inst.op == Op::kIndex) return bind(inst.result(), parts.row);
    if (parts.is_filling) return void(parts.row = sum(parts.row, map(inst.operands[2])));
    Values positions = lookup(point_rows_, target);
    positions.push_back(map(inst.operands[1]));
    if (inst.op == Op::kIndex) return void(point_rows_[inst.result()] = std::move(positions));
    parts.points.emplace_back(std::move(positions), map(inst.operands[2]));
  }

  const Plan& plan_;
  ValueMap<Parts> parts_;
  ValueMap<Values> point_rows_;  // The positions of the rows that points are added to.
};

}  // namespace

bool dissolve_accumulators(const Unit& unit) { return rewrite_by_plan<Dissolver>(unit, make_plan); }

}  // namespace ksc::opt
