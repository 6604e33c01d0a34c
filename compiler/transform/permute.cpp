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

Values Statement::descend(Distribution::Copier& copier, std::span<const Enclosure> path,
                          const Builder::MakeRegion& statement, const Values& otherwise) {
  if (path.empty()) return statement();
  const Inst& owner = *path.front().owner;
  const auto inside = [&] {
    copier.replay(path.front());
    return descend(copier, path.subspan(1), statement, otherwise);
  };
  if (owner.loop) return copier.bind(owner.index(), map(owner.index())), inside();
  const Value condition = copier.map(owner.operands[0]);
  return from_.builder.branch(path.front().is_then() ? condition : from_.builder.negate(condition), inside,
                              [&] { return otherwise; });
}

void Statement::run(const std::function<void(Distribution::Copier&)>& statement) {
  Distribution::Copier copier(from_, &slice_);
  descend(copier, path_, [&] { return statement(copier), Values(); }, {});
}

Value Statement::find(Value input) {
  Distribution::Copier copier(from_, &slice_);
  return descend(copier, path_, [&] { return Values{copier.map(input)}; }, {Value::zero(input.type())}).front();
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

Loops nested_sums(const Inst& outermost) {
  Loops loops = {&outermost};
  for (const Inst* inner = nullptr; (inner = tail_of(loops.back()->body())) != nullptr; loops.push_back(inner)) {
    const auto can_repeat = [&](const Inst* inst) {
      return inst == inner || is_speculatable(*inst) || inst->op == Op::kIndex;
    };
    if (!only_sums(*inner) || !analysis::can_reorder(*inner) || analysis::is_inside(inner->count(), outermost) ||
        !std::ranges::all_of(loops.back()->body().insts, can_repeat))
      break;
  }
  return only_sums(outermost) && analysis::can_reorder(outermost) ? loops : Loops();
}

Values iterate_nest(Rewriter& rewriter, const Loops& nest) {
  for (const Inst* loop : nest) {
    for (const Inst* inst : loop->body().insts) {
      if (std::ranges::count(nest, inst) == 0) rewriter.rewrite(*inst);
    }
  }
  return rewriter.map_all(nest.back()->output_yields());
}

void permute_nest(Rewriter& rewriter, const Loops& nest, const Loops& order) {
  const Inst& outermost = *nest.front();
  const std::function<Values(std::size_t)> open = [&](std::size_t level) {
    if (level == order.size()) return iterate_nest(rewriter, nest);
    const Inst& loop = *order[level];
    const auto body = [&](Value index, ValueSpan) {
      rewriter.bind(loop.index(), index);
      return Iteration{{}, open(level + 1), outermost.loop->outputs};
    };
    return rewriter.builder.loop(rewriter.map(loop.count()), {}, body, Rewriter::form_of(loop));
  };
  rewriter.bind_all(outermost.results, open(0));
}

}  // namespace ksc::transform
