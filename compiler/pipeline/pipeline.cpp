#include "pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "ad/differentiate.h"
#include "codegen/emit.h"
#include "cpu/passes.h"
#include "gpu/passes.h"
#include "ir/text.h"
#include "ir/walk.h"
#include "lower/lower.h"
#include "opt/passes.h"
#include "pipeline/runner.h"

namespace ksc::pipeline {
namespace {

constexpr Step required(Step step) { return {step.name, step.run, step.then, false}; }

constexpr Step kRemoveDeadCode = required({"remove-dead-code", opt::remove_dead_code});
constexpr Step kPrune = required({"prune", opt::prune_signatures});

constexpr Step kPrepare[] = {required({"outline", opt::outline_deep_regions}), kPrune};

// The optimiser runs these once, the first only for a GPU,
constexpr Step kInlineIntoLoops = {"inline-into-loops", gpu::inline_into_loops};
constexpr Step kSimplify[] = {
    {"inline", opt::inline_calls},
    {"loop-simple-tail-calls", opt::loop_simple_tail_calls},
    {"loop-linear-recursion", opt::loop_linear_recursion},
    {"simplify", opt::simplify},
    kRemoveDeadCode,
    {"relax-divisions", opt::relax_divisions},
};

// and then these until nothing changes.
constexpr Step kImproveLoops[] = {
    {"densify-updates", opt::densify_updates, Then::kRemoveDeadCode},
    {"unroll-small", opt::unroll_small, Then::kRemoveDeadCode},
    {"share-regions", opt::share_regions, Then::kRemoveDeadCode},
    {"share-folds", opt::share_folds, Then::kRemoveDeadCode},
    {"inline-producers", opt::inline_producers, Then::kRemoveDeadCode},
    {"collapse-deltas", opt::collapse_deltas, Then::kRemoveDeadCode},
    {"lift-adds", opt::lift_adds, Then::kRemoveDeadCode},
    {"dissolve-accumulators", opt::dissolve_accumulators, Then::kRemoveDeadCode},
    {"hoist", opt::hoist_invariants, Then::kRemoveDeadCode},
    {"parallelize", opt::parallelize, Then::kRemoveDeadCode},
    {"merge-loops", opt::merge_loops, Then::kRemoveDeadCode},
};

constexpr Step kSettleTotals = required({"settle-totals", opt::settle_totals});
constexpr Step kDelayUpdates = {"delay-updates", opt::delay_updates};

constexpr Step kBeforeDifferentiation[] = {
    {"unroll-rows", opt::unroll_rows},
    {"segment-folds", opt::segment_folds},
    {"trace-aliases", opt::trace_aliases},
};

constexpr Step kAfterDifferentiation[] = {
    required({"simplify", opt::simplify}),
    kSettleTotals,
    required({"erase-marks", opt::erase_derivative_marks}),
    kPrune,
    required({"loop-tail-calls", opt::loop_tail_calls}),
};
constexpr Step kCheckNans = required({"check-nans", opt::check_nans});

constexpr Step kChooseLibraries = required({"choose-libraries", opt::choose_libraries, Then::kRemoveDeadCode});

// Then the nests are reshaped for any machine,
constexpr Step kReshape[] = {
    {"unroll-recursion", opt::unroll_recursion, Then::kImproveLoops},
    {"delinearize", opt::delinearize, Then::kImproveAndRepeat},
    {"hoist-parts", opt::hoist_parts, Then::kImproveLoops},
};

// and for the one at hand.
constexpr Step kSplitStencils = {"split-stencils", opt::split_stencils, Then::kImproveLoops};
constexpr Step kUnfoldWindows = {"unfold-windows", cpu::unfold_windows, Then::kImproveLoops};
constexpr Step kBatchFolds = {"batch-folds", opt::batch_folds, Then::kImproveAndRepeat};
constexpr Step kExtractProducts = {"extract-products", opt::extract_products, Then::kRepeat};
constexpr Step kSkipClearing = {"skip-clearing", cpu::skip_clearing};
constexpr Step kSink = {"sink", opt::sink_loops};
constexpr Step kReshapeForCpu[] = {
    kUnfoldWindows,
    kSplitStencils,
    {"distribute-folds", cpu::distribute_folds, Then::kImproveLoops},
    kSplitStencils,
    {"interchange", cpu::interchange_loops, Then::kImproveLoops},
    {"tile-products", cpu::tile_products},
    {"narrow-rows", cpu::narrow_rows, Then::kRemoveDeadCode},
    kBatchFolds,
    {"block-products", cpu::block_products, Then::kRepeat},
    kExtractProducts,
    {"stage-windows", cpu::stage_windows, Then::kImproveLoops},
    kUnfoldWindows,
    {"inline-nests", opt::inline_nests, Then::kImproveAndRepeat},
    {"tighten-bounds", cpu::tighten_bounds, Then::kImproveAndRepeat},
    kSink,
    {"flip-triangles", cpu::flip_triangles, Then::kRemoveDeadCode},
    {"rematerialize", cpu::rematerialize, Then::kRemoveDeadCode},
    {"keep-values", cpu::keep_costly_values, Then::kRemoveDeadCode},
    {"running-maxima", opt::fuse_running_maxima, Then::kRemoveDeadCode},
    {"share-branches", opt::share_branches, Then::kRemoveDeadCode},
    {"hoist-loads", opt::hoist_loads, Then::kRemoveDeadCode},
};
constexpr Step kReshapeForGpu[] = {
    kSplitStencils,
    {"copy-literals", gpu::copy_literals, Then::kImproveLoops},
    kBatchFolds,
    {"tile-scores", gpu::tile_scores, Then::kRemoveDeadCode},
    {"lift-tiles", gpu::lift_tiles, Then::kImproveAndRepeat},
    kExtractProducts,
    {"recompute-points", gpu::recompute_points, Then::kImproveAndRepeat},
    {"unroll-additions", gpu::unroll_additions, Then::kImproveAndRepeat},
    {"separate-sums", gpu::separate_sums, Then::kImproveLoops},
    {"turn-columns", gpu::turn_columns, Then::kImproveLoops},
    kSink,
    {"band-columns", gpu::band_columns, Then::kRemoveDeadCode},
    {"join-rows", gpu::join_rows, Then::kRemoveDeadCode},
    kSkipClearing,
};

constexpr Step kPlaceUpdates = required({"place-updates", cpu::place_updates, Then::kRemoveDeadCode});
constexpr Step kBufferize = required({"bufferize", cpu::bufferize});

constexpr Step kPassCells = required({"pass-cells", gpu::pass_cells});
constexpr Step kNarrowElements = required({"narrow-elements", cpu::narrow_elements, Then::kRemoveDeadCode});
constexpr Step kFlattenRagged = required({"flatten-ragged", cpu::flatten_ragged, Then::kRemoveDeadCode});
constexpr Step kCoalesceRows = {"coalesce-rows", cpu::coalesce_rows, Then::kRemoveDeadCode};
constexpr Step kStoreProducts = {"store-products", cpu::store_products};
constexpr Step kScheduleForCpu[] = {
    kCoalesceRows,
    kStoreProducts,
    {"jam-loops", cpu::jam_loops, Then::kRemoveDeadCode},
    {"choose-lanes", cpu::choose_lanes},
    {"hoist-transposes", cpu::hoist_transposes, Then::kRemoveDeadCode},
    {"threads", cpu::spread_over_threads},
    {"prefetch-rows", cpu::prefetch_rows},
    {"vectorize", cpu::vectorize},
};
constexpr Step kScheduleForGpu[] = {
    kCoalesceRows,
    {"clear-only-gaps", cpu::clear_only_gaps},
    {"orient-nests", gpu::orient_nests, Then::kRemoveDeadCode},
    {"coalesce-axes", gpu::coalesce_axes, Then::kRemoveDeadCode},
    {"jam-pairs", gpu::jam_pairs, Then::kRemoveDeadCode},
    {"measure-sizes", gpu::measure_sizes, Then::kRemoveDeadCode},
    required({"kernels", gpu::make_kernels, Then::kRemoveDeadCode}),
    kStoreProducts,
    {"keep-totals", gpu::keep_totals},
    {"stage-steps", gpu::stage_steps},
    {"stage-rows", gpu::stage_rows},
    {"stage-results", gpu::stage_results},
};

// These only annotate, and a rewrite after them would lose what they say.
constexpr Step kPlaceForCpu[] = {required({"place-buffers", cpu::place_buffers})};
constexpr Step kPlaceForGpu[] = {
    required({"place-temporaries", gpu::place_temporaries}), required({"mark-atomics", gpu::mark_atomics}),
    required({"order-additions", gpu::order_additions}),     required({"pack-accesses", gpu::pack_accesses}),
    required({"place-barriers", gpu::place_barriers}),       required({"describe-kernels", gpu::describe_kernels}),
};

constexpr Runner::FollowUps kFollowUps = {kRemoveDeadCode, kImproveLoops};

void optimize(Runner& runner, const Step& tidy_up = kPrune) {
  if (runner.target().is_gpu) runner.run(kInlineIntoLoops);
  runner.run(kSimplify);
  runner.improve_loops();
  if (runner.run(kSettleTotals)) runner.improve_loops();
  runner.run(kDelayUpdates);
  runner.run(tidy_up);
}

// An optimiser runs operations that the program would not, and their NaNs are nobody's fault.
bool optimizes(const CompileOptions& options, Optimize when) {
  return !options.debug_nans && (options.optimize == Optimize::kBoth || options.optimize == when);
}

// TF32 holds every narrow number exactly, and rounds any other no more than a narrow result is rounded.
ir::Arithmetic arithmetic(const CompileOptions& options) {
  return {options.float_bits, options.strict_float, options.deterministic,
          options.tf32 || options.storage.elements != ir::Scalar::kFloat};
}

ad::Checkpointing checkpointing(Checkpoint option) {
  return option == Checkpoint::kAuto    ? ad::Checkpointing::kAuto
         : option == Checkpoint::kStore ? ad::Checkpointing::kStore
                                        : ad::Checkpointing::kRecompute;
}

codegen::Form form(Artifact artifact) {
  return artifact == Artifact::kPlugin    ? codegen::Form::kPlugin
         : artifact == Artifact::kBinding ? codegen::Form::kBinding
         : artifact == Artifact::kProgram ? codegen::Form::kProgram
                                          : codegen::Form::kHeader;
}

bool has_any(const ir::Module& module, bool (*test)(const ir::Inst&)) {
  const ir::CallGraph graph(module);
  return std::ranges::any_of(graph.functions(), [&](ir::FunctionId id) { return ir::contains(module[id].body, test); });
}

bool is_product(const ir::Inst& inst) { return inst.op == ir::Op::kContract; }
bool takes_threads(const ir::Inst& inst) { return is_product(inst) || inst.is_at(ir::Level::kThreads); }

}  // namespace

ir::Module optimize_entry(const types::Program& program, const types::Entry& entry, std::vector<ir::Type> params,
                          CompileOptions options) {
  options.machine = Machine::kCpu;
  ir::Module module = lower::lower(program, entry, std::move(params), arithmetic(options));
  Runner runner(module, options, kFollowUps);
  runner.run(kPrepare);
  optimize(runner);
  return module;
}

void differentiate(ir::Module& module, const CompileOptions& options) {
  const bool before = optimizes(options, Optimize::kBeforeAd);
  Runner runner(module, options, kFollowUps);
  ad::Options derivatives{checkpointing(options.checkpoint)};
  if (before)
    derivatives.tidy = [&](ir::FunctionId function) {
      Runner of_one(module, options, kFollowUps, function);
      optimize(of_one, kRemoveDeadCode);
    };
  runner.run(kPrepare);
  if (before) optimize(runner);
  if (before && runner.run(kBeforeDifferentiation)) {
    runner.run(kPrune);
    optimize(runner);
  }
  runner.stage("differentiate", [&] { ad::differentiate(module, derivatives); });
  runner.run(kAfterDifferentiation);
  if (optimizes(options, Optimize::kAfterAd)) optimize(runner);
}

Compiled compile(const Sources& sources, const types::Program& program, std::span<const types::Entry> entries,
                 Artifact artifact, std::string_view name_space, const CompileOptions& options) {
  ir::Module module;
  Runner(module, options, kFollowUps).stage("lower", [&] {
    module = lower::lower(program, entries, arithmetic(options));
  });
  if (artifact == Artifact::kRemarks) {
    for (ir::Entry& entry : module.entries) entry.general = entry.fast;
  }
  return compile(std::move(module), sources, program, entries, artifact, name_space, options);
}

Compiled compile(ir::Module module, const Sources& sources, const types::Program& program,
                 std::span<const types::Entry> entries, Artifact artifact, std::string_view name_space,
                 const CompileOptions& options) {
  differentiate(module, options);
  const bool after = optimizes(options, Optimize::kAfterAd);
  const bool is_cuda = options.machine != Machine::kCpu;
  Runner runner(module, options, kFollowUps);
  if (runner.run(kChooseLibraries) && after) optimize(runner);
  if (options.debug_nans) runner.run(kCheckNans);
  Compiled compiled;
  if (artifact == Artifact::kProgram) compiled.ir = ir::to_string(module);
  const bool keeps_loops_plain = options.count_operations && !is_cuda;  // So that each operation is counted once.
  if (after && !keeps_loops_plain) {
    runner.run(kReshape);
    is_cuda ? runner.run(kReshapeForGpu) : runner.run(kReshapeForCpu);
  }
  runner.run(kDelayUpdates);
  runner.run(kPlaceUpdates);
  if (runner.run(kBufferize) || !after) runner.run(kRemoveDeadCode);
  const bool is_scheduled = (after || optimizes(options, Optimize::kBeforeAd)) && !keeps_loops_plain;
  if (is_cuda || is_scheduled) runner.run(kSkipClearing);
  module.storage = options.storage;
  if (artifact == Artifact::kPlugin) module.storage.gives_cells = is_cuda;
  if (is_cuda) runner.run(kPassCells);
  runner.run(kNarrowElements);
  runner.run(kFlattenRagged);
  if (is_cuda ? runner.run(kScheduleForGpu) : is_scheduled && runner.run(kScheduleForCpu)) runner.run(kRemoveDeadCode);
  if (is_cuda) runner.run(kPlaceForGpu);
  // Only what goes to the heap is counted.
  if (!is_cuda && !options.count_operations) runner.run(kPlaceForCpu);
  compiled.remarks = std::move(module.remarks);
  if (artifact == Artifact::kRemarks) return compiled;
  runner.stage(kEmit, [&] {
    const bool is_loaded = artifact == Artifact::kPlugin || artifact == Artifact::kBinding;
    // The user's headers may define what only one unit can, and counting changes the runtime.
    const bool has_units = is_loaded && !is_cuda && options.includes.empty() && !options.count_operations;
    auto [cpp, kernels, units] =
        codegen::emit_cpp(module, sources, program, entries,
                          {form(artifact), std::string(name_space), options.includes, options.count_operations, is_cuda,
                           is_loaded && options.machine == Machine::kCuda, options.marks_origins,
                           has_units ? options.cores : 0, options.results});
    compiled.cpp = std::move(cpp);
    compiled.kernels = std::move(kernels);
    compiled.units = std::move(units);
  });
  // The Python package supplies a binding's threads.
  compiled.uses_threads = !is_cuda && artifact != Artifact::kBinding && has_any(module, takes_threads);
  compiled.uses_cublas = options.machine == Machine::kCuda && has_any(module, is_product);
  return compiled;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  const auto add_all = [&](std::span<const Step> steps) {
    for (const Step& step : steps) add(step.name);
  };
  add("lower");
  add_all(kPrepare);
  add(kInlineIntoLoops.name);
  add_all(kSimplify);
  add_all(kImproveLoops);
  add(kSettleTotals.name);
  add(kDelayUpdates.name);
  add_all(kBeforeDifferentiation);
  add("differentiate");
  add_all(kAfterDifferentiation);
  add(kChooseLibraries.name);
  add(kCheckNans.name);
  add_all(kReshape);
  add_all(kReshapeForCpu);
  add_all(kReshapeForGpu);
  for (const Step& step : {kPlaceUpdates, kBufferize, kSkipClearing, kPassCells, kNarrowElements, kFlattenRagged})
    add(step.name);
  add_all(kScheduleForCpu);
  add_all(kPlaceForCpu);
  add_all(kScheduleForGpu);
  add_all(kPlaceForGpu);
  add(kEmit);
  return names;
}

}  // namespace ksc::pipeline
