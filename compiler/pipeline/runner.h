// Runs passes over a module, or over one function of it, and times, prints and verifies them as asked.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ir/pass.h"
#include "pipeline/options.h"

namespace ksc::pipeline {

// What follows a pass that has changed something.
enum class Then : std::uint8_t {
  kGoOn,
  kRemoveDeadCode,
  kImproveLoops,
  kRepeat,  // Until it changes nothing, and then improve the loops.
  kImproveAndRepeat,
};

struct Step {
  std::string_view name;
  ir::Pass run;
  Then then = Then::kGoOn;
  bool is_optional = true;
};

class Runner {
 public:
  // What `Then` asks for.
  struct FollowUps {
    Step remove_dead_code;
    std::span<const Step> improve_loops;
  };

  Runner(ir::Module& module, const CompileOptions& options, FollowUps follow_ups, ir::FunctionId only = {})
      : module_(module), options_(options), follow_ups_(follow_ups), only_(only) {}

  const Target& target() const { return options_.machine == Machine::kCpu ? kCpuTarget : kGpuTarget; }

  // For work that is no ir::Pass.
  void stage(std::string_view name, const std::function<void()>& work);
  // These give whether anything changed.
  bool run(const Step& step);
  bool run(std::span<const Step> steps);
  void improve_loops();

 private:
  bool run_once(const Step& step);
  // Calls `round` until it gives false. If that takes too long it stops, and says so.
  void repeat(std::string_view name, const std::function<bool()>& round);
  void print_time(std::string_view name, double milliseconds);

  ir::Module& module_;
  const CompileOptions& options_;
  FollowUps follow_ups_;
  ir::FunctionId only_;
  std::string text_;  // Of the module after the last stage that was timed.
};

inline constexpr std::string_view kEmit = "emit";

}  // namespace ksc::pipeline
