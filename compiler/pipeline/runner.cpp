#include "pipeline/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "ir/text.h"
#include "ir/verify.h"
#include "support/error.h"
#include "target/tuning.h"

namespace ksc::pipeline {

void Runner::stage(std::string_view name, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  if (only_) return;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (options_.time_passes) print_time(name, time.count());
  if (std::ranges::count(options_.dump_after, name) > 0)
    fmt::print(stderr, "; After {}.\n{}\n", name, ir::to_string(module_));
  try {
    if (options_.verify) ir::verify(module_);
  } catch (const InternalError& error) {
    throw InternalError(fmt::format("after {}: {}", name, error.what()));
  }
}

// A pass's result says whether it gave other passes work, so only the text tells whether it did any.
void Runner::print_time(std::string_view name, double milliseconds) {
  const std::string before = std::exchange(text_, ir::to_string(module_));
  const bool is_idle = text_ == before && name != kEmit;
  fmt::print(stderr, "{:>10.3f} ms  {}{}\n", milliseconds, name, is_idle ? " (idle)" : "");
}

bool Runner::run_once(const Step& step) {
  if (step.is_optional && std::ranges::count(options_.skip, step.name) > 0) return false;
  bool changed = false;
  stage(step.name, [&] {
    const std::vector<ir::FunctionId> roots = only_ ? std::vector{only_} : module_.roots();
    const ir::CallGraph graph(module_, roots);
    changed = step.run({module_, graph, only_ ? roots : graph.functions(), target()});
  });
  return changed;
}

void Runner::repeat(std::string_view name, const std::function<bool()>& round) {
  for (int rounds = 0; rounds < tuning.most_rounds; ++rounds) {
    if (!round()) return;
  }
  const std::string text = fmt::format(
      "{} stopped short after {} rounds, so some loops may be slower than they could be", name, tuning.most_rounds);
  if (options_.verify) throw InternalError(text);
  module_.remarks.push_back({{module_[only_ ? only_ : module_.entries.front().fast].location}, text, true});
}

void Runner::improve_loops() {
  repeat("the optimiser", [&] { return run(follow_ups_.improve_loops); });
}

bool Runner::run(const Step& step) {
  if (!run_once(step)) return false;
  if (step.then == Then::kGoOn) return true;
  const bool repeats = step.then == Then::kRepeat || step.then == Then::kImproveAndRepeat;
  repeat(step.name, [&] {
    run_once(follow_ups_.remove_dead_code);
    if (step.then == Then::kImproveAndRepeat) improve_loops();
    return repeats && run_once(step);
  });
  if (step.then == Then::kImproveLoops || step.then == Then::kRepeat) improve_loops();
  return true;
}

bool Runner::run(std::span<const Step> steps) {
  bool changed = false;
  for (const Step& step : steps) changed |= run(step);
  return changed;
}

}  // namespace ksc::pipeline
