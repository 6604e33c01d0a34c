// The part of the builder that makes instructions with regions.
#include <algorithm>
#include <iterator>

#include "ir/builder.h"
#include "ir/walk.h"

namespace ksc::ir {
namespace {

// Whether the row is made inside the loop at that depth. Stacking any other row densely would copy what boxes share.
bool is_fresh(Value row, int loop_depth) {
  if (row.depth() <= loop_depth) return false;
  const Inst* def = row.def();
  if (def == nullptr) return true;
  if (def->op == Op::kIndex || def->op == Op::kRebox || def->op == Op::kStopGradient)
    return is_fresh(def->operands[0], loop_depth);
  if (def->op != Op::kIf) return true;
  return std::ranges::all_of(
      def->regions, [&](const Region& region) { return is_fresh(region.yields[def->position_of(row)], loop_depth); });
}

}  // namespace

void Builder::open(Kind kind) {
  scopes_.open();
  blocks_.push_back({kind});
}

std::vector<Inst*> Builder::close() {
  std::vector<Inst*> insts = std::move(blocks_.back().insts);
  blocks_.pop_back();
  scopes_.close();
  return insts;
}

void Builder::at_depth(int depth, const std::function<void()>& make) {
  const auto first_inner = blocks_.begin() + depth + 1;
  std::vector<Block> inner(std::make_move_iterator(first_inner), std::make_move_iterator(blocks_.end()));
  blocks_.erase(first_inner, blocks_.end());
  const std::vector<std::uint64_t> hidden = scopes_.hide_inside(depth);
  make();
  scopes_.restore(hidden);
  std::ranges::move(inner, std::back_inserter(blocks_));
}

void Builder::at_position(std::size_t position, const std::function<void()>& make) {
  const std::vector<Inst*> rest(insts().begin() + static_cast<std::ptrdiff_t>(position), insts().end());
  blocks_.back().insts.resize(position);
  scopes_.renew();
  make();
  blocks_.back().insts.insert(blocks_.back().insts.end(), rest.begin(), rest.end());
}

Region Builder::branch_region(Value condition, bool truth, const MakeRegion& make) {
  Region region;
  open(Kind::kBranch);
  facts_.assume(condition, truth);
  region.yields = make();
  region.insts = close();
  return region;
}

Values Builder::branch(Value condition, const MakeRegion& then, const MakeRegion& otherwise) {
  condition = facts_.canonical(condition);
  if (condition.is_constant()) return condition.as_boolean() ? then() : otherwise();
  const Origin here = origin;
  Region first = branch_region(condition, true, then);
  Region second = branch_region(condition, false, otherwise);
  origin = here;
  return join_branches(condition, std::move(first), std::move(second));
}

void Builder::when(Value condition, const std::function<void()>& then) {
  branch(
      condition, [&] { return then(), Values(); }, [] { return Values(); });
}

void Builder::convert_yield(Region& region, std::size_t position, Type type) {
  Value& yield = region.yields[position];
  if (yield.type() == type) return;
  open(Kind::kBarrier);
  yield = convert(yield, type);
  std::ranges::copy(close(), std::back_inserter(region.insts));
}

Values Builder::join_branches(Value condition, Region then, Region otherwise) {
  Values results(then.yields.size());
  std::vector<Type> types;
  std::vector<Values> sizes;
  const Values firsts = std::exchange(then.yields, {});
  const Values seconds = std::exchange(otherwise.yields, {});
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Value a = without_rebox(firsts[k]);
    const Value b = without_rebox(seconds[k]);
    if (a == b) {
      results[k] = a;
    } else if (!a.type().is_counted() && std::max(a.depth(), b.depth()) <= depth() && !a.type().is_varying) {
      results[k] = select(condition, a, b);
    } else {
      Values& known = sizes.emplace_back();
      for (int axis = 0; axis < a.type().axes; ++axis) {
        const Value size_a = outer_size(a, axis, depth());
        const Value size_b = outer_size(b, axis, depth());
        known.push_back(size_a && size_b ? select(condition, size_a, size_b) : Value());
      }
      types.push_back(a.type().join(b.type()));
      then.yields.push_back(a);
      otherwise.yields.push_back(b);
      convert_yield(then, types.size() - 1, types.back());
      convert_yield(otherwise, types.size() - 1, types.back());
    }
  }
  if (types.empty() && then.insts.empty() && otherwise.insts.empty()) return results;

  Inst& inst = enclose({.op = Op::kIf}, {condition});
  inst.regions.push_back(std::move(then));
  inst.regions.push_back(std::move(otherwise));
  append(inst, types, depth());
  std::size_t next = 0;
  for (Value& result : results) {
    if (result) continue;
    result = inst.results[next];
    if (result.type().is_tensor()) known_sizes_[result] = std::move(sizes[next]);
    ++next;
  }
  return results;
}

Values Builder::sizes_of_rows(ValueSpan rows, int axes) {
  Values known = {Value::integer(std::ssize(rows))};
  for (int axis = 0; axis < axes; ++axis) {
    const Value first = outer_size(rows.front(), axis, depth());
    const bool agree =
        std::ranges::all_of(rows, [&](Value other) { return outer_size(other, axis, depth()) == first; });
    known.push_back(agree ? first : Value());
  }
  return known;
}

Value Builder::literal(Type row, Values rows) {
  const Values known = sizes_of_rows(rows, row.axes);
  // Rows may repeat, so literals of literals would double at each level.
  constexpr int kMostDenseAxes = 3;
  const auto is_worth_copying = [&](Value value) {
    return without_rebox(value).type().is_dense() && is_fresh(value, depth() - 1) && root_of(value).def() != nullptr;
  };
  const bool is_dense = row.axes <= kMostDenseAxes && std::ranges::count(known, Value()) == 0 &&
                        std::ranges::all_of(rows, is_worth_copying);
  return stack((is_dense ? row.as_dense() : row).stacked(is_dense), std::move(rows));
}

Value Builder::stack(Type type, Values rows) {
  Values known = sizes_of_rows(rows, type.axes - 1);
  for (Value& value : rows) value = convert(value, type.row());
  const Value tensor = emit({.op = Op::kLiteral}, std::move(rows), type);
  known_sizes_[tensor] = std::move(known);
  return tensor;
}

// Chooses how each output is stored, while the body is still open.
void Builder::close_outputs(Inst& loop, Iteration& iteration, std::vector<Values>& result_sizes) {
  const int outside = depth() - 1;
  for (std::size_t k = 0; k < iteration.yields.size(); ++k) {
    Value& yield = iteration.yields[k];
    Output& output = iteration.outputs[k];
    Values& sizes = result_sizes.emplace_back();
    if (output.combine != Combine::kStack) continue;
    yield = without_rebox(yield);
    sizes = outer_sizes(yield, outside);
    // Given sizes hold even when there are no rows, and may say more than the body shows.
    std::ranges::copy(output.row_sizes, sizes.begin());
    // The row's dense axes may be those of one `Tensor N`, so they are parted only where the given sizes end.
    auto dense_end = sizes.begin() + yield.type().rank();
    if (std::find(sizes.begin(), dense_end, Value()) != dense_end)
      dense_end = sizes.begin() + std::ssize(output.row_sizes);
    if (!output.row_sizes.empty() || (dense_end != sizes.begin() && !output.keeps_boxes && is_fresh(yield, outside))) {
      output.row_sizes.assign(sizes.begin(), dense_end);
      Type row = yield.type();
      if (const auto rank = static_cast<int>(output.row_sizes.size()); rank < row.rank())
        row.boxed |= std::uint64_t{1} << rank;
      yield = convert(yield, row);
    }
    sizes.insert(sizes.begin(), loop.count());
  }
}

Values Builder::loop(Value count, ValueSpan initial, const MakeIteration& body, LoopForm form) {
  Inst& inst = enclose({.op = Op::kLoop}, {facts_.canonical(count)});
  ir::append(inst.operands, initial);
  form.invariant_axes.resize(initial.size());
  std::vector<Values> result_sizes;
  for (const Value value : initial) result_sizes.push_back(outer_sizes(value, depth()));
  const auto invariant_sizes = [&](std::size_t k) {
    Values sizes = result_sizes[k];
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if ((form.invariant_axes[k] >> axis & 1) == 0) sizes[axis] = {};
    }
    return sizes;
  };

  // What left a threaded loop would have to be passed back in to each thread, through memory.
  open(form.level == Level::kSequential || form.level == Level::kLanes ? Kind::kLoop : Kind::kBarrier);
  Region& region = inst.regions.emplace_back();
  const auto add_param = [&](Type type) {
    return region.params.emplace_back(function_.new_value(Value::Kind::kParam, type, &inst, depth()));
  };
  add_param(kInt);
  for (std::size_t k = 0; k < initial.size(); ++k) {
    const Value param = add_param(initial[k].type());
    if (param.type().is_tensor()) known_sizes_[param] = invariant_sizes(k);
  }
  facts_.assume_positive(inst.count());
  Iteration iteration = body(region.params.front(), ValueSpan(region.params).subspan(1));
  origin = inst.origin;

  for (std::size_t k = 0; k < initial.size(); ++k) {
    const Value next = convert(iteration.next[k], initial[k].type());
    region.yields.push_back(next);
    for (int axis = 0; axis < next.type().axes; ++axis) {
      const Value after = outer_size(next, axis, depth());
      const Value first = result_sizes[k][static_cast<std::size_t>(axis)];
      const bool is_invariant =
          after && first &&
          (after == facts_.canonical(first) || after == outer_size(region.params[k + 1], axis, depth()));
      if (is_invariant) form.invariant_axes[k] |= std::uint64_t{1} << axis;
    }
    result_sizes[k] = invariant_sizes(k);
  }
  close_outputs(inst, iteration, result_sizes);
  ir::append(region.yields, iteration.yields);
  if (iteration.proceed) region.yields.push_back(iteration.proceed);
  region.insts = close();

  std::vector<Type> types = types_of(initial);
  if (iteration.combiner) {
    Values pair = to_values(initial);
    ir::append(pair, initial);
    add_region(inst, types_of(pair), iteration.combiner);
  }
  for (std::size_t k = 0; k < iteration.yields.size(); ++k) {
    const Output& output = iteration.outputs[k];
    const Type type = iteration.yields[k].type();
    types.push_back(output.combine == Combine::kStack ? type.stacked(!output.row_sizes.empty()) : type);
  }
  form.outputs = std::move(iteration.outputs);
  form.is_conditional = static_cast<bool>(iteration.proceed);
  inst.loop = std::make_unique<LoopForm>(std::move(form));
  append(inst, types, depth());
  for (std::size_t k = 0; k < types.size(); ++k) {
    if (types[k].is_tensor()) known_sizes_[inst.results[k]] = std::move(result_sizes[k]);
  }
  Values results = inst.results;
  for (Value& result : results) result = without_copy(result);
  return results;
}

// The tensor that a result of a loop only copies, or else that result. A check would die with the loop.
Value Builder::without_copy(Value result) {
  const Value yield = stacked_yield(result);
  const Inst* element = yield ? def_if(yield, Op::kIndex) : nullptr;
  if (element == nullptr || element->operands[1] != result.def()->index()) return result;
  const Value source = element->operands[0];
  if (source.depth() > depth() || !source.type().converts_to(result.type()) || contains_op(*result.def(), Op::kCheck) ||
      is_mutable(source))
    return result;
  for (int axis = 0; axis < result.type().rank(); ++axis) {
    if (outer_size(source, axis, depth()) != outer_size(result, axis, depth())) return result;
  }
  return source;
}

Inst& Builder::enclose(const Attributes& attributes, Values operands) {
  Inst& inst = function_.new_inst(attributes, origin);
  inst.operands = std::move(operands);
  return inst;
}

Values Builder::add_region(Inst& inst, std::span<const Type> params, const std::function<Values(ValueSpan)>& make) {
  Region region;
  open(Kind::kBarrier);
  for (const Type type : params)
    region.params.push_back(function_.new_value(Value::Kind::kParam, type, &inst, depth()));
  region.yields = make(region.params);
  region.insts = close();
  return inst.regions.emplace_back(std::move(region)).yields;
}

Values Builder::finish(Inst& inst, std::span<const Type> results) {
  std::vector<Values> sizes;
  if (inst.op == Op::kCheckpoint) {
    for (const Value yield : inst.body().yields) sizes.push_back(outer_sizes(yield, depth()));
  }
  append(inst, results, depth());
  for (std::size_t k = 0; k < sizes.size(); ++k) known_sizes_[inst.results[k]] = std::move(sizes[k]);
  return inst.results;
}

}  // namespace ksc::ir
