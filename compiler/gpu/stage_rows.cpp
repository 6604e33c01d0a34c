// Note [Staged rows]
//
// A kStage has the team copy a run of a row into shared memory, 16 bytes at a time, and gives a row that has those
// elements at the same positions. If the run is longer than `most`, or the launch has no room, it gives the row itself.
// So staging never changes what a program does, and never makes it fail. A kUnstage copies a run back.
//
// This pass stages what an iteration would otherwise read from global memory more than once.
#include <map>

#include "analysis/ranges.h"
#include "gpu/loops.h"
#include "gpu/packs.h"
#include "gpu/passes.h"
#include "gpu/site.h"
#include "ir/tensors.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

struct Staging {
  Value row;
  Value first;
  Value count;  // Null for the whole row.
  Value most;
  std::vector<const Inst*> loads{};
};
// By the instruction that they go before.
using Plan = std::map<const Inst*, std::vector<Staging>>;

// A load inside a team's loop, from a row that is known outside it.
struct Load {
  Path path;
  const Inst* shared;
  const Inst* along = nullptr;  // The loop that it follows, if it is of a run.
  Value first{};

  const Inst& inst() const { return *path.back().child; }
  Value row() const { return inst().operands[0]; }
};

std::vector<Load> find_loads(const Site& site) {
  std::vector<Load> loads;
  for_each_statement(site.kernel, [&](const Path& path) {
    const Inst* inst = path.back().child;
    if (inst == nullptr || inst->op != Op::kIndex || !touches_element(*inst)) return;
    const Value row = inst->operands[0];
    const Loops loops = loops_of(path);
    const auto shared = std::ranges::find_if(loops, [](const Inst* loop) { return loop->is_at(Level::kTeam); });
    if (shared == loops.end() || is_inside(row, **shared) || !site.is_given(root_of(row)) ||
        !(row.type().holds_floats() || row.type().scalar == Scalar::kInt || row.type().scalar == Scalar::kBool))
      return;
    Load& load = loads.emplace_back(Load{path, *shared});
    for (auto loop = shared; loop != loops.end(); ++loop) {
      const std::optional<Run> run = Run::of(*inst, **loop);
      if (run && !is_inside(run->offset, **shared) && !is_inside((*loop)->count(), **shared) && !is_short(**loop) &&
          !(*loop)->loop->is_conditional)
        load.along = *loop, load.first = run->offset;
    }
  });
  return loads;
}

// The outermost place in an iteration where all that it needs is known, as a position on the paths of its loads.
std::size_t level_of(const Site& site, const Staging& staging) {
  int depth = site.grid.back()->index().depth();
  for (const Value needed : {staging.row, staging.first, staging.count, staging.most})
    depth = std::max(depth, needed ? needed.depth() : 0);
  return static_cast<std::size_t>(depth - site.host_depth - 1);
}

// Whether one turn of the team reads neighbouring parts of the row, at two or more places.
bool is_read_around(std::span<const Load* const> loads) {
  const auto follows = [](const Load* load) {
    return constant_step(affine(load->inst().operands[1]), *load->shared) != 0;
  };
  const auto is_elsewhere = [&](const Load* load) {
    return load->shared == loads.front()->shared && load->inst().operands[1] != loads.front()->inst().operands[1];
  };
  return std::ranges::all_of(loads, follows) && std::ranges::any_of(loads, is_elsewhere) &&
         !is_inside(loads.front()->shared->count(), *loops_of(loads.front()->path).front());
}

// The row's length, if one loop goes all along it and another has a count that is not known to be the same.
Value find_own_length(std::span<const Load* const> loads) {
  const Value whole = root_of(loads.front()->row());
  Value length;
  ValueSet counts;
  for (const Load* load : loads) {
    if (load->along == nullptr) continue;
    const Inst* size = def_if(load->along->count(), Op::kSize);
    if (size != nullptr && size->operands[0] == whole && size->axis + 1 == whole.type().axes) length = size->result();
    counts.insert(load->along->count());
  }
  return counts.size() > 1 ? length : Value();
}

bool is_read_again(std::span<const Load* const> loads, std::size_t level) {
  return std::ranges::any_of(loads, [&](const Load* load) {
    return load->shared != loads.front()->shared ||
           loops_of(std::span(load->path).subspan(level + 1)).front() != load->along;
  });
}

void plan_staging(const Site& site, Plan& plan) {
  if (site.grid.empty()) return;
  const std::vector<Load> all = find_loads(site);
  std::unordered_set<const Load*> taken;
  const auto those = [&](const auto& test) {
    std::vector<const Load*> loads;
    for (const Load& load : all) {
      if (test(load)) loads.push_back(&load);
    }
    return loads;
  };
  for (const Load& first : all) {
    if (taken.contains(&first)) continue;
    std::vector<const Load*> loads = those([&](const Load& load) { return load.row() == first.row(); });
    Staging staging{first.row(), Value::integer(0), {}, first.shared->count()};
    const Value own_length = site.is_in_grid(first.row()) ? find_own_length(loads) : Value();
    if (own_length) {
      staging.most = own_length;
    } else if (!site.is_in_grid(first.row()) || !is_read_around(loads)) {
      if (first.along == nullptr || !(site.is_in_grid(first.row()) || site.is_in_grid(first.first))) continue;
      staging = {first.row(), first.first, first.along->count(), first.along->count()};
      std::erase_if(loads, [&](const Load* load) {
        return load->along == nullptr || load->first != first.first || load->along->count() != staging.count;
      });
      if (!is_read_again(loads, level_of(site, staging))) continue;
    }
    if (!bound_count(staging.most, site.host_depth)) staging.most = Value::integer(tuning.kernels.longest_staged);
    for (const Load* load : loads) staging.loads.push_back(&load->inst()), taken.insert(load);
    plan[loads.front()->path[level_of(site, staging)].child].push_back(std::move(staging));
  }
}

class RowStager : public Rewriter {
 public:
  RowStager(Builder& target, const Plan& plan) : Rewriter(target), plan_(plan) {}

 private:
  void visit(const Inst& inst) override {
    if (const auto found = plan_.find(&inst); found != plan_.end()) {
      for (const Staging& staging : found->second) stage(staging);
    }
    const auto staged = staged_.find(&inst);
    staged == staged_.end() ? copy(inst) : bind(inst.result(), builder.index(staged->second, map(inst.operands[1])));
  }

  void stage(const Staging& staging) {
    const Value row = map(staging.row);
    if (row.is_constant()) return;
    const Value wanted = staging.count ? map(staging.count) : builder.size(row);
    const Value count = builder.select(exists(builder, row), wanted, Value::integer(0));
    builder.origin = staging.loads.front()->origin;
    const Value staged =
        builder.emit({.op = Op::kStage}, {row, map(staging.first), count, map(staging.most)}, row.type());
    for (const Inst* load : staging.loads) staged_[load] = staged;
  }

  const Plan& plan_;
  std::unordered_map<const Inst*, Value> staged_;
};

}  // namespace

bool stage_rows(const Unit& unit) { return rewrite_kernels<RowStager>(unit, plan_staging); }

}  // namespace ksc::gpu
