#include <fmt/core.h>

#include <algorithm>

#include "data/arguments.h"
#include "data/floats.h"
#include "data/json.h"
#include "data/numbers.h"
#include "driver/commands/commands.h"
#include "driver/system/process.h"
#include "gradcheck/compare_slopes.h"
#include "types/reach.h"

namespace ksc::driver {
namespace {

using types::Type;
using value::Value;

constexpr std::int64_t kDefaultSize = 5;

// The arguments of a call, of which the active ones are differentiated by.
class Point {
 public:
  Point(std::span<const types::Parameter> parameters, std::vector<Value> values, std::span<const std::string> wrt,
        int float_bits)
      : parameters_(parameters), values_(std::move(values)), float_bits_(float_bits) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!parameters[i].type.holds(Type::Kind::kFloat)) continue;
      if (!wrt.empty() && std::ranges::count(wrt, parameters[i].name) == 0) continue;
      const std::vector<double> floats = data::floats_of(values_[i]);
      active_.push_back({i, inputs_.size(), floats.size()});
      inputs_.insert(inputs_.end(), floats.begin(), floats.end());
    }
  }

  const std::vector<double>& inputs() const { return inputs_; }

  Value argument_at(std::span<const double> inputs) const {
    std::vector<Value> values = values_;
    for (const auto& [i, first, count] : active_)
      values[i] = data::with_floats(values_[i], inputs.subspan(first, count));
    return pack(std::move(values), float_bits_);
  }

  Value forward_argument(std::span<const double> dx) const {
    std::vector<Value> tangents;
    for (const auto& [i, first, count] : active_)
      tangents.push_back(data::tangent_with_floats(values_[i], dx.subspan(first, count)));
    return followed_by(std::move(tangents));
  }

  Value followed_by(std::vector<Value> tangents) const {
    tangents.insert(tangents.begin(), values_.begin(), values_.end());
    return pack(std::move(tangents), float_bits_);
  }

  // As in `x[2][0]`.
  std::string name_of(std::size_t input) const {
    for (const auto& [i, first, count] : active_) {
      if (input < first + count) return parameters_[i].name + data::position_of_float(values_[i], input - first);
    }
    throw InternalError("no parameter holds the input");
  }

 private:
  struct Active {
    std::size_t parameter, first_input, input_count;
  };

  std::span<const types::Parameter> parameters_;
  std::vector<Value> values_;
  int float_bits_;
  std::vector<Active> active_;
  std::vector<double> inputs_;
};

// A hand-written rule can give a tangent of any shape.
std::vector<double> tangent_floats(const Value& tangent, std::size_t wanted, std::string_view mode) {
  std::vector<double> floats = data::floats_of(tangent);
  if (floats.size() != wanted) {
    throw UserError(
        fmt::format("{} mode gives a tangent of {} Floats, but its value has {}", mode, floats.size(), wanted));
  }
  return floats;
}

void print_report(const gradcheck::Comparison& comparison, const Point& point, const gradcheck::Differentiable& f) {
  const std::size_t inputs = f.x.size();
  fmt::print("the slopes agree for {} of {} input{}, in {} bits\n", comparison.agreeing, inputs, inputs == 1 ? "" : "s",
             f.float_bits);
  if (comparison.at_kinks > 0) fmt::print("{} at a kink, where either side's slope will do\n", comparison.at_kinks);
  if (const std::size_t rest = inputs - comparison.agreeing - comparison.at_kinks; rest > 0 && comparison.wrong == 0) {
    fmt::print("{} not judged: a jump, the edge of the domain or rounding hides the slope\n", rest);
  }
  if (const auto& worst = comparison.worst) {
    fmt::print("worst input: {} = {}\n", point.name_of(worst->input),
               data::float_to_json(f.x[worst->input], f.float_bits));
    fmt::print("  forward mode        {:.10g}\n  reverse mode        {:.10g}\n  finite differences  {:.10g}\n",
               worst->forward, worst->reverse, worst->numeric);
    if (f.y.size() > 1) fmt::print("  (slopes of a sum of the {} outputs, with random weights)\n", f.y.size());
  }
}

[[noreturn]] void reject(const gradcheck::Slopes& worst, const std::string& input, const Compilation& compilation,
                         std::size_t primal) {
  const bool forward = worst.forward_verdict == gradcheck::Verdict::kWrong;
  const bool reverse = worst.reverse_verdict == gradcheck::Verdict::kWrong;
  Diagnostics diagnostics;
  Diagnostic& error = diagnostics.error(
      compilation.function(primal).location,
      fmt::format("the slope of `{}` by `{}` is wrong in {}", compilation.entries()[primal].name, input,
                  forward && reverse ? "forward or reverse mode"
                  : forward          ? "forward mode"
                                     : "reverse mode"));

  constexpr std::size_t kMostSuspects = 4;
  const auto suspect = [&](types::FunctionId id) {
    if (!id || compilation.program()[id].built_in || error.notes.size() == kMostSuspects) return;
    const types::Function& rule = compilation.program()[id];
    error.note(rule.location, fmt::format("`{}` is written by hand", rule.name));
  };
  const types::Reach reach = types::reach_from(compilation.program(), compilation.entries()[primal].function);
  for (const types::FunctionId id : reach.functions) {
    const types::Function& function = compilation.program()[id];
    if (forward) suspect(function.rules.forward);
    if (reverse) suspect(function.rules.reverse ? function.rules.reverse : function.rules.reverse_pass);
  }
  if (error.notes.empty())
    error.help("`stop_gradient` does this on purpose, and so can a branch that only this very point takes");
  throw Rejection{std::move(diagnostics)};
}

}  // namespace

void execute(const Gradcheck& command, Sources& sources) {
  const Target& target = command.target;
  const int float_bits = target.options.compile.float_bits;

  Compilation compilation({&target.file, 1}, sources, target.options.compile.includes);
  const std::size_t primal = compilation.add_primal(target.function);
  const types::Function& function = compilation.function(primal);
  if (!function.argument.holds(Type::Kind::kFloat) || !function.result.holds(Type::Kind::kFloat)) {
    throw UserError(fmt::format("`{}` has no slope to check: it must take and return a Float", target.function.name),
                    function.location);
  }
  const std::size_t forward = compilation.add_derivative("fwd", target.function);
  const std::size_t reverse = compilation.add_derivative("rev", target.function);
  const auto executable = load(compilation, target.options);
  const auto call = [&](const Value& argument) { return executable->call(primal, argument); };

  std::optional<SilencedOutput> silenced(std::in_place);
  data::Random random(command.seed);
  const data::AxisSizes sizes = command.sizes.empty() ? data::AxisSizes{kDefaultSize} : command.sizes;
  const Point point(function.parameters,
                    target.arguments.empty()
                        ? data::random_arguments(function.parameters, sizes, float_bits, random, call)
                        : data::read_arguments(target.function.name, function.parameters, target.arguments, float_bits),
                    target.function.wrt, float_bits);
  const Value result = call(point.followed_by({}));

  gradcheck::Differentiable f{.x = point.inputs(), .y = data::floats_of(result), .float_bits = float_bits};
  if (!data::all_finite(f.y)) {
    throw UserError(
        fmt::format("`{}` is not finite at these arguments, so it has no slope; --debug-nans finds the first NaN",
                    target.function.name),
        function.location);
  }
  f.evaluate = [&](std::span<const double> x) {
    try {
      return data::floats_of(call(point.argument_at(x)));
    } catch (const UserError&) {
      return std::vector<double>();  // The step has left the function's domain.
    }
  };
  f.forward = [&](std::span<const double> dx) {
    return tangent_floats(executable->call(forward, point.forward_argument(dx)), f.y.size(), "forward");
  };
  f.reverse = [&](std::span<const double> dy) {
    return tangent_floats(executable->call(reverse, point.followed_by({data::tangent_with_floats(result, dy)})),
                          f.x.size(), "reverse");
  };
  const gradcheck::Comparison comparison = gradcheck::compare_slopes(f, random);
  silenced.reset();

  print_report(comparison, point, f);
  if (comparison.wrong > 0) reject(*comparison.worst, point.name_of(comparison.worst->input), compilation, primal);
  if (comparison.agreeing + comparison.at_kinks == 0) {
    Diagnostics diagnostics;
    diagnostics.error(function.location, fmt::format("no slope of `{}` could be judged here", target.function.name))
        .help("give other ARGs, away from any jump, edge of the domain or exact solution");
    throw Rejection{std::move(diagnostics)};
  }
}

}  // namespace ksc::driver
