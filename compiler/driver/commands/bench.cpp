#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "data/arguments.h"
#include "data/floats.h"
#include "driver/commands/commands.h"
#include "driver/system/process.h"
#include "driver/timing/durations.h"
#include "driver/timing/plot.h"
#include "driver/timing/profile.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

using types::Type;
using value::Value;

constexpr double kLongestSweptCall = 0.1;

int count_nested_axes(Type type) {
  if (type.is(Type::Kind::kTensor)) return type.rank() + count_nested_axes(type.element());
  int most = 0;
  if (type.is(Type::Kind::kTuple)) {
    for (const Type part : type.parts()) most = std::max(most, count_nested_axes(part));
  }
  return most;
}

// Gives the largest tensor about 65,536 elements: enough to time, and still in the cache.
data::AxisSizes default_sizes(Type argument) {
  const int axes = count_nested_axes(argument);
  return {axes == 0 ? 16 : std::int64_t{1} << (16 / axes)};
}

// For a plot: sizes at even steps of the logarithm, up to sixteen times as many elements as that.
std::vector<data::AxisSizes> sweep_sizes(Type argument) {
  const int axes = count_nested_axes(argument);
  const int last = axes == 0 ? 10 : std::max(20 / axes, 1);
  const int step = last > 10 ? 2 : 1;
  std::vector<data::AxisSizes> rows;
  for (int power = step; power <= last; power += step) rows.push_back({std::int64_t{1} << power});
  return rows;
}

// The last number of a row serves for the later axes.
std::int64_t size_along(const data::AxisSizes& sizes, std::size_t axis) {
  return sizes[std::min(axis, sizes.size() - 1)];
}

// The first of those that tell all the rows apart.
std::size_t choose_plotted_axis(std::span<const data::AxisSizes> rows) {
  for (std::size_t axis = 0; axis < std::ranges::max(rows, {}, &data::AxisSizes::size).size(); ++axis) {
    std::set<std::int64_t> seen;
    const auto is_new = [&](const data::AxisSizes& row) { return seen.insert(size_along(row, axis)).second; };
    if (std::ranges::all_of(rows, is_new) && !seen.contains(0)) return axis;
  }
  throw UsageError("--plot needs an axis whose size is above 0, and is different in each --size");
}

struct Timing {
  double seconds = 0;
  Profile profile;
};

// Those of the function and, if it has one, of its reverse derivative.
using Timings = std::vector<Timing>;

class Timer {
 public:
  Timer(const Bench& command, Sources& sources)
      : command_(command),
        target_(command.target),
        compilation_({&target_.file, 1}, sources, target_.options.compile.includes) {
    compilation_.add_primal(target_.function);
    if (function().argument.holds(Type::Kind::kFloat) && function().result.holds(Type::Kind::kFloat))
      compilation_.add_derivative("rev", target_.function);
  }

  const Compilation& compilation() const { return compilation_; }
  const types::Function& function() const { return compilation_.function(kPrimal); }
  bool has_reverse() const { return compilation_.entries().size() > kReverse; }
  void compile() { executable_ = load(compilation_, target_.options); }

  Timings time(const data::AxisSizes& sizes) {
    const SilencedOutput silenced;
    const int float_bits = target_.options.compile.float_bits;
    const auto call = [&](const Value& argument) { return executable_->call(kPrimal, argument); };
    std::vector<Value> values =
        target_.arguments.empty()
            ? data::random_arguments(function().parameters, sizes, float_bits, random_, call)
            : data::read_arguments(target_.function.name, function().parameters, target_.arguments, float_bits);
    Timings timings = {time(kPrimal, pack(values, float_bits))};
    if (!has_reverse()) return timings;
    const Value result = call(pack(values, float_bits));
    values.push_back(
        data::tangent_with_floats(result, data::random_weights(data::floats_of(result).size(), float_bits, random_)));
    timings.push_back(time(kReverse, pack(std::move(values), float_bits)));
    return timings;
  }

 private:
  static constexpr std::size_t kPrimal = 0, kReverse = 1;
  static constexpr double kShortestProfile = 0.1;

  // Sampling slows the calls, so it only gives the shares.
  Timing time(std::size_t entry, const Value& argument) const {
    const double seconds = executable_->time(entry, argument, command_.seconds);
    if (!target_.options.compile.marks_origins) return {seconds};
    const double budget = std::max(command_.seconds, kShortestProfile);
    const auto stacks = sample_stacks(budget + seconds, [&] { executable_->time(entry, argument, budget); });
    return {seconds, make_profile(compilation_.sources(), executable_->machine_code(), stacks, seconds)};
  }

  const Bench& command_;
  const Target& target_;
  Compilation compilation_;
  std::unique_ptr<Executable> executable_;
  data::Random random_;
};

void print_row(std::string_view size, const Timings& timings) {
  fmt::print("{:>12}", size);
  for (const Timing& timing : timings) fmt::print(" {:>12}", duration_text(timing.seconds));
  fmt::print("{}\n", timings.size() > 1 ? fmt::format(" {:>7.2f}", timings[1].seconds / timings[0].seconds) : "");
}

}  // namespace

void execute(const Bench& command, Sources& sources) {
  const Target& target = command.target;
  const bool profiles = target.options.compile.marks_origins;
  const bool plots = !command.plot.empty();
  if (profiles && target.options.backend != Backend::kCpp) throw UsageError("--profile needs `--backend cpp`");
  if (plots && !command.plot.ends_with(".svg")) throw UsageError("--plot takes a file that ends in .svg");

  Timer timer(command, sources);
  const Type argument = timer.function().argument;
  const std::vector<data::AxisSizes> rows = !command.rows.empty() ? command.rows
                                            : plots               ? sweep_sizes(argument)
                                                                  : std::vector(1, default_sizes(argument));
  const std::size_t axis = plots ? choose_plotted_axis(rows) : 0;
  if (plots) timer.compilation().protect_inputs(command.plot, target.options.compile.includes);
  timer.compile();

  std::vector<Curve> curves = {{"function"}};
  if (timer.has_reverse()) curves.push_back({"reverse"});
  std::string profile_tables;
  fmt::print("{:>12} {:>12}{}\n", "size", "function",
             timer.has_reverse() ? fmt::format(" {:>12} {:>7}", "reverse", "ratio") : "");
  for (const data::AxisSizes& sizes : rows) {
    const Timings timings = timer.time(sizes);
    const std::string size = target.arguments.empty() ? fmt::format("{}", fmt::join(sizes, ",")) : "given";
    print_row(size, timings);
    for (std::size_t k = 0; k < curves.size(); ++k) curves[k].seconds[size_along(sizes, axis)] = timings[k].seconds;
    if (profiles) {
      profile_tables +=
          fmt::format("\nSize: {}\n{}", size,
                      tabulate(sources, timings[0].profile, timer.has_reverse() ? &timings[1].profile : nullptr));
    }
    // Without --size, ksc chose the sizes, and a slow function should not keep the user waiting for the largest.
    if (command.rows.empty() && timings.back().seconds > kLongestSweptCall) break;
  }
  fmt::print("{}", profile_tables);
  if (!plots) return;
  const bool has_one_size = std::ranges::all_of(rows, [](const data::AxisSizes& row) { return row.size() == 1; });
  write_file(command.plot,
             plot(target.function.name, has_one_size ? "size" : fmt::format("size of axis {}", axis + 1), curves));
}

}  // namespace ksc::driver
