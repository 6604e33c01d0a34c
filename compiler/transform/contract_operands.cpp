// An operand that is a plain element is read where it lies. Any other is first made into a tensor.
//
// Under a branch the product is taken in full, so the operands are speculated. An element that may not exist is then
// read as zero, and in an addition the left operand is zero wherever the branch is not taken.
#include "transform/contract_operands.h"

#include <algorithm>

#include "analysis/convolutions.h"
#include "analysis/cost.h"
#include "ir/tensors.h"
#include "transform/speculate.h"

namespace ksc::transform {
namespace {

using namespace ir;
using namespace analysis;

// Whether it moves by fixed steps, and the loops of each role seem to go through it as one.
bool suits(const Distribution& from, const Access& access, const Roles& roles) {
  const Values& at = access.positions;
  const auto axis_of = [&](const Inst* loop) {
    return std::ranges::find_if(at, [&](Value position) { return from.analyses.variance().varies(position, *loop); });
  };
  const auto breaks = [&](const Inst* outer, const Inst* inner) {
    const auto axis = axis_of(inner);
    return axis != axis_of(outer) && (axis == at.end() || axis - axis_of(outer) != 1 || *axis != inner->index());
  };
  const auto is_unbroken = [&](const Loops& role) { return std::ranges::adjacent_find(role, breaks) == role.end(); };
  return std::ranges::all_of(roles, is_unbroken) && access.is_affine(from.nest);
}

std::optional<Access> find_in_place(Distribution& from, Value operand, const Roles& roles) {
  const auto is_view = [&](Value value) { return from.holds(value) && !from.is_supplied(value); };
  Access access = Access::of(operand, is_view);
  if (is_view(access.tensor)) return std::nullopt;
  access = from.holds(access.tensor) ? element_of(from.frozen_table(access.tensor), access.positions)
                                     : Access{from.outside.map(access.tensor), access.positions};
  return access.tensor.type().is_dense() && suits(from, access, roles) ? std::optional(access) : std::nullopt;
}

enum class AtBranch : bool { kIgnoreIt, kZeroIfNotTaken };

// The loops that the operand does not vary in stand at their first iteration, whose checks are all that it can rely on.
class TensorMaker {
 public:
  TensorMaker(Distribution& from, const Path& path, Value operand, AtBranch at_branch)
      : from_(from),
        builder_(from.builder),
        path_(path),
        operand_(operand),
        at_branch_(at_branch),
        slice_(from.slice(path, {&operand, 1})),
        copier_(from, &slice_) {}

  Access make() {
    Values needs = {operand_};
    for (const Enclosure& enclosure : path_) {
      if (!enclosure.is_loop() && at_branch_ == AtBranch::kZeroIfNotTaken)
        needs.push_back(enclosure.owner->operands[0]);
    }
    axes_ = from_.analyses.variance().varying_loops(needs, loops_of(path_));
    return element_of({make(path_), axes_});
  }

 private:
  Value make(std::span<const Enclosure> path) {
    if (path.empty()) return ignored_ != nullptr ? speculated_operand() : copier_.map(operand_);
    const Enclosure& enclosure = path.front();
    const auto inside = [&] {
      if (ignored_ == nullptr) copier_.replay(enclosure);
      return make(path.subspan(1));
    };
    if (enclosure.is_loop()) return make_axis(*enclosure.owner, inside);
    if (at_branch_ == AtBranch::kIgnoreIt && ignored_ == nullptr) ignored_ = enclosure.owner;
    if (ignored_ != nullptr) return inside();
    const Value condition = copier_.map(enclosure.owner->operands[0]);
    return choose(builder_, enclosure.is_then() ? condition : builder_.negate(condition), inside,
                  [&] { return builder_.number(0); });
  }

  Value make_axis(const Inst& loop, const std::function<Value()>& inside) {
    const auto at = [&](Value index) {
      copier_.bind(loop.index(), index);
      return inside();
    };
    const auto axis = std::ranges::find(axes_, &loop);
    if (axis == axes_.end()) return at(Value::integer(0));
    Output output;
    for (const Inst* inner : std::span(axis + 1, axes_.end())) output.row_sizes.push_back(from_.count(*inner));
    const auto body = [&](Value index, ValueSpan) { return Iteration{{}, {at(index)}, {output}}; };
    return builder_.loop(from_.count(loop), {}, body).front();
  }

  Value speculated_operand() {
    const auto known = [&](Value value) {
      return value.def() == nullptr || value.depth() <= depth_of(*ignored_) ? copier_.map(value) : Value();
    };
    return speculate(builder_, operand_, known, builder_.number(0));
  }

  int depth_of(const Inst& owner) const {
    const auto enclosure = std::ranges::find(path_, &owner, &Enclosure::owner);
    return from_.nest.index().depth() - 1 + static_cast<int>(enclosure - path_.begin());
  }

  Distribution& from_;
  Builder& builder_;
  const Path& path_;
  Value operand_;
  AtBranch at_branch_;
  Distribution::Slice slice_;
  Distribution::Copier copier_;
  Loops axes_;
  const Inst* ignored_ = nullptr;  // The branch that it has gone into untested.
};

// Whether the condition is a kInRange wherever all these loops run.
bool is_range_test(Value condition, const Loops& loops) {
  const Inst* either = def_if(condition, Prim::kOr);
  for (std::size_t side = 0; either != nullptr && side < 2; ++side) {
    const Inst* empty = def_if(either->operands[side], Prim::kLe);
    if (empty != nullptr && empty->operands[1].is_integer(0) &&
        std::ranges::count(loops, empty->operands[0], &Inst::count) > 0)
      return is_range_test(either->operands[1 - side], loops);
  }
  return def_if(condition, Prim::kInRange) != nullptr;
}

// A check of an index that was looked up tells other code only that its tensor is not empty. If there are no others,
// this checks as much instead.
bool replace_checks(Distribution& from, const Path& path) {
  Builder& builder = from.builder;
  for (const Inst* check : checks_on(path)) {
    if (check->failure != Failure::kIndex || def_if(check->operands[1], Op::kIndex) == nullptr ||
        from.holds(check->operands[2]) || !is_range_test(check->operands[0], loops_of(path)))
      return false;
    const Values details = {Value::integer(0), from.outside.map(check->operands[2])};
    const Origin outer = std::exchange(builder.origin, check->origin);
    builder.check(builder.in_range(details[0], details[1]), Failure::kIndex, details);
    builder.origin = outer;
  }
  return true;
}

bool meets_all_checks(Distribution& from, const Path& path, Value operand) {
  return std::ranges::all_of(
      checks_on(path), [&](const Inst* check) { return meets_check(operand, *check, path, from.analyses.variance()); });
}

}  // namespace

Access element_of(const Distribution::Table& table, ValueSpan inner_positions) {
  Access access{table.tensor, {}};
  for (const Inst* loop : table.loops) access.positions.push_back(loop->index());
  append(access.positions, inner_positions);
  return access;
}

// A role takes in each loop like its own, if the total allows it and so would operands that were made into tensors.
Roles find_roles(const Distribution& from, const Path& path, const ProductTerm& term, const Access& total) {
  const Variance& variance = from.analyses.variance();
  const auto kind = [&](const Inst* loop) {
    return std::tuple(variance.varies(term.left, *loop), variance.varies(term.right, *loop),
                      variance.varies(total.positions, *loop));
  };
  const auto as_tensor = [&](Value operand) {
    return element_of({{}, variance.varying_loops({&operand, 1}, loops_of(path))});
  };
  Roles roles = {{{term.rows}, {term.columns}, {term.inner}}};
  for (Loops& role : roles) {
    const Loops alone = std::exchange(role, loops_of(path));
    std::erase_if(role, [&](const Inst* loop) { return kind(loop) != kind(alone.front()); });
    const auto allows = [&](const Access& access) { return suits(from, access, roles); };
    if (!allows(total) || !allows(as_tensor(term.left)) || !allows(as_tensor(term.right))) role = alone;
  }
  return roles;
}

void materialize_operands(Distribution& from, const Path& path, const ProductTerm& term) {
  from.materialize(path, Values{term.left, term.right}, [&](Value value, const Loops& loops) {
    const bool is_operand = (value == term.left || value == term.right) && def_if(value, Op::kIndex) == nullptr;
    // A value that varies in all three loops would take more memory than the product takes time.
    const bool is_cubic =
        std::ranges::all_of(term.loops(), [&](const Inst* loop) { return std::ranges::count(loops, loop) > 0; });
    return (is_operand || is_costly(*value.def())) && !is_cubic &&
           std::ranges::all_of(loops, [&](const Inst* loop) { return from.analyses.variance().varies(value, *loop); });
  });
}

Access find_unguarded(Distribution& from, const Path& path, Value operand) {
  const bool is_free = checks_on(path).empty() && operand.depth() <= depth_of_branch(path).value_or(operand.depth());
  const auto in_place = is_free ? find_in_place(from, operand, {}) : std::nullopt;
  return in_place ? *in_place : TensorMaker(from, path, operand, AtBranch::kIgnoreIt).make();
}

std::pair<Access, Access> find_operands(Distribution& from, const ProductSite& site, const ProductTerm& term,
                                        const Roles& roles) {
  const Path& path = site.path;
  const auto make = [&](Value operand, AtBranch at_branch) {
    return TensorMaker(from, path, operand, at_branch).make();
  };
  if (site.is_masked()) {
    Access left = make(term.left, site.add != nullptr ? AtBranch::kZeroIfNotTaken : AtBranch::kIgnoreIt);
    return {std::move(left), make(term.right, AtBranch::kIgnoreIt)};
  }
  // Checks run only in a tensor's making, and an operand that is read in place may rely on them.
  const Value checker = replace_checks(from, path)                ? Value()
                        : meets_all_checks(from, path, term.left) ? term.left
                                                                  : term.right;
  const bool is_checked = !checker || meets_all_checks(from, path, checker);
  const auto find = [&](Value operand) {
    const auto in_place = is_checked && operand != checker ? find_in_place(from, operand, roles) : std::nullopt;
    return in_place ? *in_place : make(operand, AtBranch::kIgnoreIt);
  };
  Access left = find(term.left);
  return {std::move(left), find(term.right)};
}

}  // namespace ksc::transform
