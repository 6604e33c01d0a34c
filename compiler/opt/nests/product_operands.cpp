// An operand that is a plain element is read where it lies. Any other is first made into a tensor.
//
// Under a branch the product is taken in full, and so is partly in vain. An element that may not exist is then read as
// zero, and in an addition the left operand is zero wherever the branch is not taken.
#include <algorithm>

#include "ir/tensors.h"
#include "opt/nests/product_nest.h"

namespace ksc::opt {
namespace {

using namespace ir;

std::optional<Access> find_in_place(const ProductNest& nest, Value operand, const Parts& parts) {
  const auto is_open = [&](Value value) { return nest.holds(value) && !nest.splitter.is_supplied(value); };
  const Inst* index = is_open(operand) ? def_if(operand, Op::kIndex) : nullptr;
  Access access = index != nullptr ? Access::of(*index, is_open) : Access{operand, {}};
  if (is_open(access.tensor)) return std::nullopt;
  access = nest.holds(access.tensor) ? element_of(nest.splitter.frozen_table(access.tensor), access.positions)
                                     : Access{nest.outside.map(access.tensor), access.positions};
  return access.tensor.type().is_dense() && suits(nest, access, parts) ? std::optional(access) : std::nullopt;
}

enum class AtBranch : bool { kIgnoreIt, kZeroIfNotTaken };

// The loops that the operand does not vary in stand at their first iteration, whose checks are all that it can rely on.
class TensorMaker {
 public:
  TensorMaker(const ProductNest& nest, const Path& path, Value operand, AtBranch at_branch)
      : nest_(nest),
        builder_(nest.builder),
        path_(path),
        operand_(operand),
        at_branch_(at_branch),
        slice_(nest.splitter.slice(path, {&operand, 1})),
        copier_(nest.splitter, &slice_) {}

  Access make() {
    Values needs = {operand_};
    for (const Level& level : path_) {
      if (!level.is_loop() && at_branch_ == AtBranch::kZeroIfNotTaken) needs.push_back(level.owner->operands[0]);
    }
    axes_ = loops_moving(nest_, path_, needs);
    return element_of({from(path_), axes_});
  }

 private:
  Value from(std::span<const Level> path) {
    if (path.empty()) return ignored_ != nullptr ? in_vain(operand_) : copier_.map(operand_);
    const Level& level = path.front();
    const auto inside = [&] {
      if (ignored_ == nullptr) copier_.replay(level);
      return from(path.subspan(1));
    };
    if (level.is_loop()) return from_loop(*level.owner, inside);
    if (at_branch_ == AtBranch::kIgnoreIt) return ignored_ = level.owner, inside();
    const Value condition = copier_.map(level.owner->operands[0]);
    return or_zero(level.is_then() ? condition : builder_.negate(condition), inside);
  }

  Value from_loop(const Inst& loop, const std::function<Value()>& inside) {
    const auto at = [&](Value index) {
      copier_.bind(loop.index(), index);
      return inside();
    };
    const auto axis = std::ranges::find(axes_, &loop);
    if (axis == axes_.end()) return at(Value::integer(0));
    Output output;
    for (const Inst* inner : std::span(axis + 1, axes_.end())) output.row_sizes.push_back(nest_.count(*inner));
    const auto body = [&](Value index, ValueSpan) { return Iteration{{}, {at(index)}, {output}}; };
    return builder_.loop(nest_.count(loop), {}, body).front();
  }

  Value or_zero(Value condition, const std::function<Value()>& make) {
    return builder_
        .branch(
            condition, [&] { return Values{make()}; }, [&] { return Values{builder_.number(0)}; })
        .front();
  }

  // Needs: can_be_read_in_vain.
  Value in_vain(Value value) {
    const Inst* def = value.def();
    if (def == nullptr || value.depth() <= depth_of(*ignored_)) return copier_.map(value);
    Values operands;
    for (const Value operand : def->operands) operands.push_back(in_vain(operand));
    if (def->op == Op::kScalar) return builder_.scalar(def->prim, std::move(operands));
    const auto load = [&] { return builder_.index(operands[0], operands[1]); };
    return value.type().is_tensor() ? load() : or_zero(is_element(builder_, operands[0], operands[1]), load);
  }

  int depth_of(const Inst& owner) const {
    const auto level = std::ranges::find(path_, &owner, &Level::owner);
    return nest_.loop.index().depth() - 1 + static_cast<int>(level - path_.begin());
  }

  const ProductNest& nest_;
  Builder& builder_;
  const Path& path_;
  Value operand_;
  AtBranch at_branch_;
  NestSplitter::Slice slice_;
  NestSplitter::Copier copier_;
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
bool replace_checks(const ProductNest& nest, const Path& path) {
  Builder& builder = nest.builder;
  for (const Inst* check : checks_on(path)) {
    if (check->failure != Failure::kIndex || def_if(check->operands[1], Op::kIndex) == nullptr ||
        nest.holds(check->operands[2]) || !is_range_test(check->operands[0], loops_of(path)))
      return false;
    const Values details = {Value::integer(0), nest.outside.map(check->operands[2])};
    const Origin outer = std::exchange(builder.origin, check->origin);
    builder.check(builder.in_range(details[0], details[1]), Failure::kIndex, details);
    builder.origin = outer;
  }
  return true;
}

bool meets_all_checks(const ProductNest& nest, const Path& path, Value operand) {
  return std::ranges::all_of(checks_on(path),
                             [&](const Inst* check) { return meets_check(operand, *check, path, nest.depends); });
}

}  // namespace

void lift_operands(const ProductNest& nest, const Path& path, const ProductTerm& term) {
  nest.splitter.lift(path, Values{term.left, term.right}, [&](Value value, const Loops& loops) {
    const bool is_operand = (value == term.left || value == term.right) && def_if(value, Op::kIndex) == nullptr;
    // A value that varies in all three loops would take more memory than the product takes time.
    const bool is_cubic =
        std::ranges::all_of(term.loops(), [&](const Inst* loop) { return std::ranges::count(loops, loop) > 0; });
    return (is_operand || NestSplitter::is_costly(*value.def())) && !is_cubic &&
           std::ranges::all_of(loops, [&](const Inst* loop) { return nest.depends(value, *loop); });
  });
}

std::pair<Access, Access> find_operands(const ProductNest& nest, const ProductSite& site, const ProductTerm& term,
                                        const Parts& parts) {
  const Path& path = site.path;
  const auto make = [&](Value operand, AtBranch at_branch) {
    return TensorMaker(nest, path, operand, at_branch).make();
  };
  if (site.is_masked()) {
    Access left = make(term.left, site.add != nullptr ? AtBranch::kZeroIfNotTaken : AtBranch::kIgnoreIt);
    return {std::move(left), make(term.right, AtBranch::kIgnoreIt)};
  }
  // Checks run only in a tensor's making, and an operand that is read in place may rely on them.
  const Value checker = replace_checks(nest, path)                ? Value()
                        : meets_all_checks(nest, path, term.left) ? term.left
                                                                  : term.right;
  const bool is_checked = !checker || meets_all_checks(nest, path, checker);
  const auto find = [&](Value operand) {
    const auto in_place = is_checked && operand != checker ? find_in_place(nest, operand, parts) : std::nullopt;
    return in_place ? *in_place : make(operand, AtBranch::kIgnoreIt);
  };
  Access left = find(term.left);
  return {std::move(left), find(term.right)};
}

}  // namespace ksc::opt
