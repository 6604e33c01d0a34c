#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "data/arguments.h"
#include "data/floats.h"
#include "driver/commands/commands.h"
#include "driver/system/process.h"

namespace ksc::driver {
namespace {

using types::Type;
using value::Value;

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

std::string duration_text(double seconds) {
  constexpr std::pair<double, const char*> kUnits[] = {{1, "s"}, {1e-3, "ms"}, {1e-6, "us"}};
  for (const auto& [length, unit] : kUnits) {
    if (seconds >= length) return fmt::format("{:.2f} {}", seconds / length, unit);
  }
  return fmt::format("{:.2f} ns", seconds * 1e9);
}

}  // namespace

void execute(const Bench& command, Sources& sources) {
  const Target& target = command.target;
  const int float_bits = target.options.compile.float_bits;

  Compilation compilation({&target.file, 1}, sources, target.options.compile.includes);
  const std::size_t primal = compilation.add_primal(target.function);
  const types::Function& function = compilation.function(primal);
  std::optional<std::size_t> reverse;
  if (function.argument.holds(Type::Kind::kFloat) && function.result.holds(Type::Kind::kFloat)) {
    reverse = compilation.add_derivative("rev", target.function);
  }
  const auto executable = load(compilation, target.options);
  const auto call = [&](const Value& argument) { return executable->call(primal, argument); };

  data::Random random;
  const auto measure = [&](const data::AxisSizes& sizes) {
    const SilencedOutput silenced;
    const bool given = !target.arguments.empty();
    std::vector<Value> values =
        given ? data::read_arguments(target.function.name, function.parameters, target.arguments, float_bits)
              : data::random_arguments(function.parameters, sizes, float_bits, random, call);
    const double seconds = executable->time(primal, pack(values, float_bits), command.seconds);
    std::string row = fmt::format("{:>12} {:>12}", given ? "given" : fmt::format("{}", fmt::join(sizes, ",")),
                                  duration_text(seconds));
    if (!reverse) return row;
    const Value result = call(pack(values, float_bits));
    values.push_back(
        data::tangent_with_floats(result, data::random_weights(data::floats_of(result).size(), float_bits, random)));
    const double reverse_seconds = executable->time(*reverse, pack(std::move(values), float_bits), command.seconds);
    return row + fmt::format(" {:>12} {:>7.2f}", duration_text(reverse_seconds), reverse_seconds / seconds);
  };

  fmt::print("{:>12} {:>12}{}\n", "size", "function", reverse ? fmt::format(" {:>12} {:>7}", "reverse", "ratio") : "");
  for (const data::AxisSizes& sizes :
       command.rows.empty() ? std::vector(1, default_sizes(function.argument)) : command.rows) {
    fmt::print("{}\n", measure(sizes));
  }
}

}  // namespace ksc::driver
