// Decides where each instruction runs. See Note [Kernels] in kernel.h, and Note [Deferred scalars] in kernel_builder.h.

#include <algorithm>
#include <ranges>

#include "analysis/access.h"
#include "analysis/cost.h"
#include "analysis/ranges.h"
#include "gpu/kernel_builder.h"
#include "gpu/loops.h"
#include "gpu/obstacles.h"
#include "gpu/passes.h"
#include "ir/walk.h"
#include "target/tuning.h"

namespace ksc::gpu {
namespace {

using namespace ir;
using namespace analysis;

// What the placing of one function tells that of the others.
struct Plan {
  const CallGraph& graph;
  std::set<FunctionId> launching;  // Called from code that launches kernels. The rest run wholly on the host.
  std::set<FunctionId> reported;   // Those that rectangular arguments reach. Only their loops get remarks.
};

// Whether it only computes, from scalars and elements, and so can be repeated.
bool is_pure(const Inst& inst) {
  return !contains(inst, [](const Inst& inner) {
    const bool computes = inner.op == Op::kScalar || inner.op == Op::kIf || inner.op == Op::kSize;
    return !(computes && std::ranges::none_of(inner.results, &Type::is_tensor, &Value::type)) &&
           (inner.op != Op::kIndex || (is_mutable(inner.operands[0]) && touches_element(inner)));
  });
}

// The sequential loops of Integers alone that find the size of an allocation, as that over the rows of a new ragged
// tensor does. The host would have to wait for them, and often has all that they read.
std::unordered_set<const Inst*> find_size_loops(const Function& function) {
  std::unordered_set<const Inst*> loops;
  const auto is_for_device = [](const Inst& inst) {
    return std::ranges::any_of(inst.results, &Type::holds_floats, &Value::type) || inst.op == Op::kExternal ||
           inst.is_parallel();
  };
  walk(function.body, [&](const Inst& inst) {
    for (const Value size : inst.op == Op::kAllocate ? inst.operands : Values()) {
      const Inst* loop = def_if(size, Op::kLoop);
      if (loop != nullptr && !contains(*loop, is_for_device)) loops.insert(loop);
    }
  });
  return loops;
}

// Whether the host can allocate for its results beforehand.
bool has_known_results(const Inst& inst) {
  for (std::size_t k = 0; k < inst.results.size(); ++k) {
    if (inst.results[k].type().is_tensor() && !(inst.loop && inst.keeps_sizes(k))) return false;
  }
  return true;
}

class KernelMaker final : public KernelBuilder {
 public:
  KernelMaker(Builder& target, Plan& plan, FunctionId id)
      : KernelBuilder(target),
        plan_(plan),
        is_reported_(plan.reported.contains(id)),
        size_loops_(find_size_loops(target.module()[id])) {
    if (plan.graph.is_recursive(id)) {
      confinement_ = "its function is recursive";
    } else if (!plan.launching.contains(id)) {
      confinement_ = "only host code calls its function";
    }
  }

 private:
  void remark(const Inst& loop, std::string text, bool is_warning = false) {
    if (is_reported_) builder.remark(loop.origin, std::move(text), is_warning);
  }

  bool is_parallel(const Inst& inst) const { return inst.is_parallel() && !plan_.graph.prints(inst); }

  bool holds_parallel_work(const Inst& inst) const {
    return contains(inst, [&](const Inst& inner) {
      return is_parallel(inner) || inner.op == Op::kContract ||
             (inner.op == Op::kCall && !plan_.graph.is_recursive(inner.callee));
    });
  }

  bool needs_device(const Inst& inst) const {
    return uses_deferred(inst) ||
           contains(inst, [](const Inst& inner) { return touches_element(inner) || calls_device_function(inner); });
  }

  void place(const Inst& inst) override {
    if (confinement_) return place_confined(inst);
    if (inst.op == Op::kContract || size_loops_.contains(&inst)) return confine(inst, "");
    if (inst.loop && inst.loop->saves_memory) return place_around_kernels(inst);
    if (inst.op == Op::kCall) plan_.launching.insert(inst.callee);
    const std::string obstacle = find_obstacle(inst, host_depth(), builder.module());
    if (is_parallel(inst) && obstacle.empty()) return place_parallel(inst);
    // Each of its iterations is then worth launches of its own.
    if (is_parallel(inst))
      return contains_op(inst, Op::kContract) ? place_around_kernels(inst) : confine(inst, obstacle);
    const bool fits_in_kernel = obstacle.empty() && has_known_results(inst);
    if (!inst.regions.empty() && inst.op != Op::kExternal && holds_parallel_work(inst))
      return fits_in_kernel && inst.op == Op::kLoop ? place_by_size(inst, {}) : place_around_kernels(inst);

    if (obstacle.empty() && needs_device(inst)) {
      if (is_pure(inst) && try_defer(inst)) return;
      if (fits_in_kernel) return place_alone(inst);
    }
    const bool may_overtake =
        is_speculatable(inst) || inst.op == Op::kAllocate || inst.op == Op::kZeros || inst.op == Op::kMutable;
    if (!may_overtake || uses_deferred(inst)) flush();
    inst.regions.empty() ? copy(inst) : confine(inst, "");
  }

  // Work with no parallel loops goes to one thread, rather than bring its data to the host.
  void place_alone(const Inst& inst) {
    if (!contains_op(inst, Op::kLoop) && find_temporaries(inst).empty()) return enqueue(inst);
    if (inst.loop) remark(inst, "runs in one thread of the GPU, as each step needs the one before");
    launch(inst, {});
  }

  void place_parallel(const Inst& loop) {
    const std::vector<const Inst*> grid = find_grid(loop, host_depth());
    if (is_short_around_long(loop) && find_perfect_nest(loop, host_depth()).size() == 1) return place_by_size(loop, {});
    if (contains_op(loop, Op::kContract)) return place_by_size(loop, grid);
    launch(loop, grid);
  }

  // At most, as a Float.
  Value trips(Value count) {
    const bool is_open_ended = count.is_constant() && count.as_integer() >= kSizeLimit;
    const std::optional<Bound> bound = is_open_ended ? std::nullopt : bound_count(count, host_depth());
    if (!bound) return builder.number(tuning.costs.assumed_trips);
    Value total = builder.number(0);
    for (const Bound::Term& term : bound->terms) {
      Value product = builder.number(term.factor);
      for (const Atom& atom : term.atoms) {
        const Value integer =
            atom.value.type().is_tensor() ? builder.size(map(atom.value), atom.axis) : map(atom.value);
        product = builder.mul(product, builder.scalar(Prim::kAbs, {builder.scalar(Prim::kToFloat, {integer})}));
      }
      total = builder.add(total, product);
    }
    return total;
  }

  Value work_of(const Region& region) {
    const auto price = [](const Inst& inst) {
      return inst.op == Op::kContract ? std::optional(cost_of_contraction(inst, 1)) : std::nullopt;
    };
    return cost_of(region, price).emit(builder, [&](Value count) { return trips(count); });
  }

  // A loop around parallel ones is a single kernel while its steps are small, and launches kernels when they are large.
  void place_by_size(const Inst& loop, const std::vector<const Inst*>& grid) {
    flush();
    remark(loop, "one kernel while its steps are small, and else a loop of the host around kernels");
    const double most = grid.empty() ? tuning.kernels.work_of_one_team : tuning.kernels.work_without_blas;
    const Value is_small = builder.le(work_of(loop.body()), builder.number(most));
    const auto version = [&](const std::function<void()>& make) {
      return [&, make] { return scoped([&] { return make(), hold(loop.results); }); };
    };
    bind_held(loop.results,
              builder.branch(is_small, version([&] { launch(loop, grid); }), version([&] { place_host_loop(loop); })));
  }

  void place_around_kernels(const Inst& inst) {
    flush();
    if (inst.op == Op::kLoop) {
      remark(inst, "a loop of the host around kernels");
      return place_host_loop(inst);
    }
    if (inst.op == Op::kBench) return copy(inst);
    const auto held_yields = [&](const Region& region) {
      return [&] { return scoped([&] { return place_all(region), hold(region.yields); }); };
    };
    bind_held(inst.results, inst.op == Op::kCheckpoint ? held_yields(inst.body())()
                                                       : builder.branch(map(inst.operands[0]), held_yields(inst.body()),
                                                                        held_yields(inst.regions[1])));
  }

  // Its totals are carried too, so that those of Floats can stay in cells.
  void place_host_loop(const Inst& loop) {
    const std::vector<Output>& outputs = loop.loop->outputs;
    Values start = to_values(loop.initial());
    for (std::size_t k = 0; k < outputs.size(); ++k)
      start.push_back(identity_of(outputs[k].combine, loop.output_results()[k].type()));
    Values initial = hold(start);
    for (std::size_t k = 0; k < loop.carried_count(); ++k) {
      if (start[k].type().is_tensor()) initial[k] = builder.convert(initial[k], start[k].type());
    }
    const auto body = [&](Value index, ValueSpan state) {
      Iteration iteration;
      scoped([&] {
        bind(loop.index(), index);
        bind_held(loop.carried(), state);
        place_all(loop.body());
        iteration.next = hold(loop.next());
        for (std::size_t k = 0; k < outputs.size(); ++k)
          iteration.next.push_back(include(state[loop.carried_count() + k], outputs[k], loop.output_yields()[k]));
        if (loop.loop->is_conditional) iteration.proceed = map(loop.body().yields.back());
        return Values();
      });
      return iteration;
    };
    bind_held(loop.results, builder.loop(map(loop.count()), initial, body, form_of(loop)));
  }

  Value include(Value total, const Output& output, Value term) {
    const Prim join = prim_of(output.combine);
    if (term.type() != kFloat) return builder.scalar(join, {total, map(term)});
    const auto joined = [&] {
      return Values{builder.scalar(join, {builder.index(total, Value::integer(0)), map(term)})};
    };
    return fill_cells({&kFloat, 1}, joined).front();
  }

  // Runs all of the instruction on the host, as a launch for each of many small pieces would cost more.
  void confine(const Inst& inst, const std::string& reason) {
    flush();
    map_all(free_values(inst));
    confinement_ = reason;
    place_confined(inst);
    confinement_.reset();
  }

  void place_confined(const Inst& inst) {
    if (calls_device_function(inst)) return launch(inst, {});
    const std::string reason = *confinement_;
    if (is_parallel(inst) && !reason.empty()) {
      remark(inst, "this parallel loop runs on the host, because " + reason, true);
      confinement_ = "";
    }
    copy(inst);
    confinement_ = reason;
  }

  Plan& plan_;
  const bool is_reported_;
  const std::unordered_set<const Inst*> size_loops_;
  // Set in code that launches no kernels: why not, or nothing if that has been said.
  std::optional<std::string> confinement_;
};

}  // namespace

bool make_kernels(const Unit& unit) {
  const std::vector<FunctionId> entries = unit.module.roots();
  std::vector<FunctionId> dense_entries;
  for (const Entry& entry : unit.module.entries) dense_entries.push_back(entry.fast);
  const CallGraph dense(unit.module, dense_entries);
  Plan plan{unit.graph, {entries.begin(), entries.end()}, {dense.functions().begin(), dense.functions().end()}};
  for (const FunctionId id : std::views::reverse(unit.functions))
    rewrite_function<KernelMaker>(unit.module, id, plan, id);
  return true;
}

}  // namespace ksc::gpu
