#include "transform/permute.h"

#include "ir/tensors.h"

namespace ksc::transform {

using namespace ir;

Statement::Statement(Distribution& from, const Path& path, ValueSpan inputs)
    : from_(from), path_(path), slice_(from.slice(path, inputs)) {}

void Statement::enter(std::span<const Inst* const> loops, const Body& body,
                      const std::function<bool(const Inst&)>& is_short) {
  if (loops.empty()) return body();
  const Inst& loop = *loops.front();
  const auto step = [&](Value index, ValueSpan) {
    set_index(loop, index);
    enter(loops.subspan(1), body, is_short);
    return Iteration();
  };
  from_.builder.loop(from_.count(loop), {}, step, {.is_short = is_short && is_short(loop)});
}

void Statement::run(const std::function<void(Distribution::Copier&)>& statement) {
  Distribution::Copier copier(from_, &slice_);
  const std::function<void(std::span<const Enclosure>)> descend = [&](std::span<const Enclosure> path) {
    if (path.empty()) return statement(copier);
    const Inst& owner = *path.front().owner;
    const auto inside = [&] {
      copier.replay(path.front());
      descend(path.subspan(1));
    };
    if (owner.loop) return copier.bind(owner.index(), map(owner.index())), inside();
    const Value condition = copier.map(owner.operands[0]);
    from_.builder.when(path.front().is_then() ? condition : from_.builder.negate(condition), inside);
  };
  descend(path_);
}

Values inputs_of(const Inst& add, const analysis::Access& target) {
  Values inputs = target.positions;
  inputs.push_back(add.operands[2]);
  return inputs;
}

void permute(Distribution& from, const Path& path, const Loops& order,
             const std::function<bool(const Inst&)>& is_short) {
  const Inst& add = *path.back().child;
  const auto target = analysis::Access::of(add, from.nest);
  Statement statement(from, path, inputs_of(add, target));
  from.drop(add);
  const auto add_in_place = [&](Distribution::Copier& copier) {
    add_at(from.builder, from.outside.map(target.tensor), copier.map_all(target.positions),
           copier.map(add.operands[2]));
  };
  statement.enter(
      order, [&] { statement.run(add_in_place); }, is_short);
}

}  // namespace ksc::transform
