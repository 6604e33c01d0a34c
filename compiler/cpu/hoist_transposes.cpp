// A vector loop over the rows of a matrix transposes each tile that it reads. Where a loop around it repeats that, the
// matrix is transposed once instead:
//
//   loop steps {                              loop.lanes n { i: loop k { j: store t[j], i, m[i][j] } }
//     loop.lanes n { i:                 =>    loop steps {
//       loop k { j: ... m[i][j] } } }           loop.lanes n { i: loop k { j: ... t[j][i] } } }
#include <algorithm>
#include <unordered_map>

#include "analysis/nest.h"
#include "cpu/lane_analysis.h"
#include "cpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;

struct Site {
  const Inst* load;
  Value matrix;
  const Inst* rows;  // The two loops.
  const Inst* columns;
  Path path;  // From the loop that repeats them.
};
using Sites = std::unordered_map<const Inst*, std::vector<Site>>;  // By that loop.

// The matrix of which it loads the element at the two loops' indices, if any.
Value matrix_of(const Inst& access, const Inst& rows, const Inst& columns) {
  const Inst* row = def_if(access.operands[0], Op::kIndex);
  if (access.op != Op::kIndex || row == nullptr || row->operands[1] != rows.index() ||
      access.operands[1] != columns.index())
    return {};
  const Value matrix = row->operands[0];
  return matrix.type() == kFloat.stacked(true).stacked(true) && root_of(matrix) == matrix && !is_mutable(matrix)
             ? matrix
             : Value();
}

// Cuts the path down to the outermost loop ahead of which all is known. False if no such loop repeats the site enough.
bool find_repeater(Site& site) {
  Values needed = {site.matrix, site.rows->count(), site.columns->count()};
  auto first = site.path.end();
  for (auto level = site.path.end(); level != site.path.begin();) {
    const Inst& owner = *(--level)->owner;
    if (!level->is_loop() && owner.op != Op::kIf) break;
    if (!level->is_loop()) needed.push_back(owner.operands[0]);
    if (!level->is_loop()) continue;
    if (std::ranges::any_of(needed, [&](Value value) { return is_inside(value, owner); })) break;
    if (!owner.count().is_constant() || owner.count().as_integer() >= tuning.lanes.repeats_to_transpose) first = level;
  }
  site.path.erase(site.path.begin(), first);
  return !site.path.empty();
}

Sites find_sites(const Function& function) {
  Sites sites;
  for_each_statement(function, [&](const Path& path) {
    const Inst* rows = path.back().child;
    if (rows == nullptr || !rows->is_at(Level::kLanes)) return;
    const Interior whole;
    const LaneAnalysis lanes(*rows, whole);
    for (const Inst* columns : rows->body().insts) {
      if (!columns->loop || !lanes.obstacle().empty()) continue;
      for (const Inst* access : lanes.staged_accesses(*columns)) {
        Site site{access, matrix_of(*access, *rows, *columns), rows, columns, path};
        if (site.matrix && find_repeater(site)) sites[site.path.front().owner].push_back(site);
      }
    }
  });
  return sites;
}

class Transposer : public Rewriter {
 public:
  Transposer(Builder& target, const Sites& sites) : Rewriter(target), sites_(sites) { builder.hoists = true; }

 private:
  // It is empty if the site will not be reached.
  Value transpose(const Site& site) {
    Value is_reached = builder.is_positive(map(site.path.front().owner->count()));
    for (const Enclosure& level : site.path) {
      if (level.is_loop()) continue;
      const Value condition = map(level.owner->operands[0]);
      is_reached = builder.both(is_reached, level.is_then() ? condition : builder.negate(condition));
    }
    const Value matrix = map(site.matrix);
    const Value zero = Value::integer(0);
    const auto extent = [&](const Inst* loop, int axis) {
      const Value count = builder.max(builder.min(map(loop->count()), builder.size(matrix, axis)), zero);
      return builder.select(is_reached, count, zero);
    };
    const Value rows = extent(site.rows, 0);
    const Value columns = extent(site.columns, 1);
    const Value copy = builder.allocate(matrix.type(), {columns, rows});
    const auto copy_row = [&](Value i, ValueSpan) {
      const Value row = builder.index(matrix, i);
      for_each(builder, columns, [&](Value j) { builder.store(builder.index(copy, j), i, builder.index(row, j)); });
      return Iteration();
    };
    builder.loop(rows, {}, copy_row, {.level = Level::kLanes, .registers = 1});
    return builder.freeze(copy);
  }

  void visit(const Inst& inst) override {
    if (const auto load = loads_.find(&inst); load != loads_.end()) {
      const auto& [site, transposed] = load->second;
      return bind(inst.result(),
                  index_all(builder, transposed, map_all(Values{site->columns->index(), site->rows->index()})));
    }
    for (const Site& site : sites_.contains(&inst) ? std::span(sites_.at(&inst)) : std::span<const Site>()) {
      builder.remark(site.rows->origin, "reads a transposed copy, made before the loop that repeats it");
      const Origin outer = std::exchange(builder.origin, {site.load->origin.location, false, true});
      loads_[site.load] = {&site, transpose(site)};
      builder.origin = outer;
    }
    copy(inst);
  }

  const Sites& sites_;
  std::unordered_map<const Inst*, std::pair<const Site*, Value>> loads_;
};

}  // namespace

bool hoist_transposes(const Unit& unit) { return rewrite_by_plan<Transposer>(unit, find_sites); }

}  // namespace ksc::cpu
