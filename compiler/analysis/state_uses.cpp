#include "analysis/state_uses.h"

#include <algorithm>

#include "analysis/dependence.h"
#include "target/tuning.h"

namespace ksc::analysis {
namespace {

using namespace ir;

// Follows the versions of one state through the body of its loop.
class UseFinder {
 public:
  UseFinder(const Updates& updates, Value state) : updates_(updates) { uses.versions.insert(state); }

  void visit(const Region& region) {
    for (const Inst* inst : region.insts) visit(*inst);
  }
  // A version that is yielded is read whole, unless its chain goes on there.
  void leave(const Region& region, const std::function<bool(std::size_t)>& goes_on) {
    for (std::size_t k = 0; k < region.yields.size(); ++k) {
      if (!goes_on(k)) read(region.yields[k]);
    }
  }

  StateUses uses;

 private:
  bool is_version(Value value) const { return value && uses.versions.contains(value); }
  bool continues(Value result) const { return is_version(updates_.parent(result)); }

  std::optional<Access> place_of(Value value) const {
    if (is_version(value)) return Access{value, {}};
    const auto view = uses.views.find(value);
    return view == uses.views.end() ? std::nullopt : std::optional(view->second);
  }

  void read(Value value) {
    if (const std::optional<Access> place = value.type().is_tensor() ? place_of(value) : std::nullopt)
      uses.reads.push_back(*place);
  }

  void visit_index(const Inst& inst) {
    std::optional<Access> place = place_of(inst.operands[0]);
    if (!place) return;
    place->positions.push_back(inst.operands[1]);
    uses.views[inst.result()] = *place;
    if (!inst.result().type().is_tensor()) uses.reads.push_back(*place);
  }

  void visit(const Inst& inst) {
    if (inst.op == Op::kSize) return;
    if (inst.op == Op::kIndex) return visit_index(inst);
    if (inst.op == Op::kSet && is_version(inst.operands[0])) {
      read(inst.operands[1]);
      uses.writes.push_back({inst.operands[0], to_values(positions_of(inst))});
      uses.sets.push_back(&inst);
      uses.versions.insert(inst.result());
      return;
    }
    const auto goes_on = [&](std::size_t k) { return k < inst.results.size() && continues(inst.results[k]); };
    for (std::size_t k = 0; k < inst.operands.size(); ++k) {
      const bool is_carried = inst.loop && k > 0 && goes_on(k - 1);
      is_carried ? void(uses.versions.insert(inst.carried()[k - 1])) : read(inst.operands[k]);
    }
    for (const Region& region : inst.regions) visit(region), leave(region, goes_on);
    for (std::size_t k = 0; k < inst.results.size() && !inst.regions.empty(); ++k) {
      if (goes_on(k)) uses.versions.insert(inst.results[k]);
    }
  }

  const Updates& updates_;
};

// Whether no step reads at the one position what any step writes at the other.
bool is_apart(const Affine& read, const Affine& written, const Inst& loop) {
  const Affine one = Affine::constant(1);
  return (is_invariant(read, loop) || is_invariant(written, loop)) &&
         (is_nonnegative(read - written - one) || is_nonnegative(written - read - one));
}

// The position on that axis, if all of them have the same.
std::optional<Affine> shared_position(std::span<const Access> accesses, std::size_t axis) {
  const auto has_axis = [&](const Access& access) { return axis < access.positions.size(); };
  if (!std::ranges::all_of(accesses, has_axis)) return std::nullopt;
  const Affine position = affine(accesses.front().positions[axis]);
  const auto agrees = [&](const Access& access) { return affine(access.positions[axis]) == position; };
  return std::ranges::all_of(accesses, agrees) ? std::optional(position) : std::nullopt;
}

// The read's position less the written one, if that is a constant.
std::optional<std::int64_t> distance(const Access& read, std::size_t axis, const Affine& written) {
  return axis < read.positions.size() ? (affine(read.positions[axis]) - written).as_constant() : std::nullopt;
}

// Traces a total back from a yield to the state that it has grown from, and counts the uses on the way.
class TotalTracer {
 public:
  explicit TotalTracer(Value state) : state_(state) {}

  bool grows_from(Value total, Value start) {
    if (++uses_[total] > 1 && total != start) return starts_[total] == start;
    if (total == start) return true;
    const bool grows = total.def() != nullptr && total.depth() >= state_.depth() && is_made_from(total, start);
    return starts_[total] = grows ? start : Value(), grows;
  }

  bool has_no_other_use(const Users& users) const {
    return std::ranges::all_of(uses_, [&](const auto& use) { return lookup(users, use.first).size() == use.second; });
  }

 private:
  bool is_made_from(Value total, Value start) {
    const Inst& def = *total.def();
    const std::size_t k = def.position_of(total);
    if (def.op == Op::kIf)
      return grows_from(def.regions[0].yields[k], start) && grows_from(def.regions[1].yields[k], start);
    if (def.loop)
      return k < def.carried_count() && grows_from(def.next()[k], def.carried()[k]) &&
             grows_from(def.initial()[k], start);
    if (def.is(Prim::kSelect)) return grows_from(def.operands[1], start) && grows_from(def.operands[2], start);
    return def.is(Prim::kAccumulate) && grows_from(def.operands[0], start);
  }

  Value state_;
  ValueMap<std::size_t> uses_;
  ValueMap<Value> starts_;
};

}  // namespace

std::optional<StateUses> StateUses::of(const Inst& loop, std::size_t state, const Updates& updates) {
  const Value result = loop.results[state];
  if (!updates.parent(result) || !result.type().is_dense()) return std::nullopt;
  UseFinder finder(updates, loop.carried()[state]);
  finder.visit(loop.body());
  finder.leave(loop.body(), [&](std::size_t k) { return k == state; });
  if (!std::ranges::is_permutation(finder.uses.sets, updates.steps(result))) return std::nullopt;
  return std::move(finder.uses);
}

bool StateUses::only_adds() const {
  return reads.empty() && std::ranges::all_of(sets, [](const Inst* set) { return set->has(kAdds); });
}

bool StateUses::is_independent(const Inst& loop) const {
  std::vector<Access> all = writes;
  all.insert(all.end(), reads.begin(), reads.end());
  return are_disjoint(all, loop) &&
         std::ranges::all_of(reads, [&](const Access& read) { return read.tensor.binder() == &loop; });
}

std::optional<OwnSlices> OwnSlices::of(const Inst& loop, const StateUses& uses) {
  std::vector<Access> reads = uses.reads;
  OwnSlices slices;
  for (; slices.axis < uses.writes.front().positions.size(); ++slices.axis) {
    const std::size_t axis = slices.axis;
    const std::optional<Affine> written = shared_position(uses.writes, axis);
    if (!written) continue;
    slices.first = without(*written, loop);
    slices.step = constant_step(*written, loop);
    const bool is_own = std::abs(slices.step) == 1;
    if (!is_invariant(is_own ? slices.first : *written, loop) || (!is_own && slices.prefix.size() < axis)) continue;
    std::vector<Access> near = reads;
    std::erase_if(near, [&](const Access& read) {
      return axis < read.positions.size() && is_apart(affine(read.positions[axis]), *written, loop);
    });
    const auto is_followed = [&](const Access& read) {
      const std::optional<std::int64_t> ahead = distance(read, axis, *written);
      return ahead && (is_own ? -slices.step * *ahead <= tuning.recurrences.longest_lag : *ahead == 0);
    };
    if (!std::ranges::all_of(near, is_followed)) continue;
    if (is_own) {
      for (const Access& read : near) slices.lag = std::max(slices.lag, slices.age(read.positions, loop).value_or(0));
      return slices;
    }
    slices.prefix.push_back(*written);
    reads = std::move(near);
  }
  return std::nullopt;
}

std::optional<std::int64_t> OwnSlices::age(ValueSpan positions, const Inst& loop) const {
  if (positions.size() <= axis || !std::ranges::equal(prefix, positions.first(prefix.size()), {}, {}, affine))
    return std::nullopt;
  const Affine written = first + Affine::constant(step) * affine(loop.index());
  const std::optional<std::int64_t> behind =
      (Affine::constant(step) * (written - affine(positions[axis]))).as_constant();
  return behind >= 0 ? behind : std::nullopt;
}

bool is_total(const Inst& loop, std::size_t state, const Users& users) {
  const Value total = loop.carried()[state];
  if (total.type().is_tensor() || loop.next()[state] == total) return false;
  TotalTracer tracer(total);
  return tracer.grows_from(loop.next()[state], total) && tracer.has_no_other_use(users);
}

std::optional<Affine> find_increment(const Inst& loop, std::size_t state) {
  if (loop.carried()[state].type() != kInt) return std::nullopt;
  const Affine increment = affine(loop.next()[state]) - affine(loop.carried()[state]);
  return is_invariant(increment, loop) ? std::optional(increment) : std::nullopt;
}

}  // namespace ksc::analysis
