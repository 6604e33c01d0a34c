#include <algorithm>
#include <chrono>
#include <iostream>

#include "driver/backend/executable.h"
#include "driver/report.h"
#include "interp/interpreter.h"

namespace ksc::driver {
namespace {

class Interpreted final : public Executable {
 public:
  Interpreted(const Compilation& compilation, interp::Options options)
      : compilation_(compilation), options_(std::move(options)) {}

  value::Value call(std::size_t entry, const value::Value& argument) const override {
    return interp::run(compilation_.program(), compilation_.entries()[entry].function, argument, options_, std::cout);
  }

  double time(std::size_t entry, const value::Value& argument, double budget_seconds) const override {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;
    const auto deadline = Clock::now() + Seconds(budget_seconds);
    Seconds best = Seconds::max();
    do {
      const auto start = Clock::now();
      call(entry, argument);
      best = std::min<Seconds>(best, Clock::now() - start);
    } while (Clock::now() < deadline);
    return best.count();
  }

 private:
  const Compilation& compilation_;
  interp::Options options_;
};

}  // namespace

std::unique_ptr<Executable> load_interpreted(const Compilation& compilation, const RunOptions& options) {
  interp::Options chosen{.float_bits = options.compile.float_bits, .debug_nans = options.compile.debug_nans};
  if (options.exits_on_deep_recursion)
    chosen.on_deep_recursion = [&compilation](const UserError& error) { exit_with(compilation.sources(), error); };
  return std::make_unique<Interpreted>(compilation, std::move(chosen));
}

}  // namespace ksc::driver
