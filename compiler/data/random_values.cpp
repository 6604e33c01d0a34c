#include "data/random_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/floats.h"
#include "data/numbers.h"
#include "support/error.h"
#include "value/writer.h"

namespace ksc::data {
namespace {

using types::Type;
using Kind = Type::Kind;
using value::Value;

enum class Floats { kNormal, kBelowOne, kAboveOne };
enum class LoneIntegers { kSizes, kIndices };

struct Generator {
  const AxisSizes& sizes;
  Random& random;
  Floats floats;
  LoneIntegers lone_integers;

  // `axis` counts the axes met so far. Every element of a tensor starts from the same count, so none is ragged.
  void make(value::Writer& writer, const value::Layout& layout, std::size_t& axis) {
    switch (layout.type.kind()) {
      case Kind::kFloat: return writer.number(layout, make_float());
      case Kind::kInteger: return writer.integer(layout, make_integer(layout.first_axis > 0));
      case Kind::kBool: return writer.boolean(layout, std::bernoulli_distribution()(random));
      case Kind::kString: return writer.string(layout, "");
      case Kind::kTuple:
        for (const value::Layout& part : layout.parts) make(writer, part, axis);
        return;
      case Kind::kTensor: return make_tensor(writer, layout, axis);
      case Kind::kError:
      case Kind::kLam:
      case Kind::kVariable:
      case Kind::kLinearMap:
      case Kind::kOpaque: break;
    }
    throw UserError(fmt::format("cannot make a random value of type {}", layout.type.to_string()));
  }

  void make_tensor(value::Writer& writer, const value::Layout& tensor, std::size_t& axis) {
    AxisSizes own;
    while (std::ssize(own) < tensor.type.rank()) own.push_back(sizes[std::min(axis++, sizes.size() - 1)]);
    writer.sizes(tensor, own);
    const std::size_t element_axis = axis;
    for (std::size_t count = value::element_count(own); count > 0; --count)
      make(writer, tensor.element(), axis = element_axis);
  }

  double make_float() {
    if (floats == Floats::kNormal) return std::normal_distribution()(random);
    return std::uniform_real_distribution(0.1, 0.9)(random) + (floats == Floats::kAboveOne ? 1 : 0);
  }

  std::int64_t make_integer(bool in_tensor) {
    const std::int64_t smallest = std::ranges::min(sizes);
    if (!in_tensor && lone_integers == LoneIntegers::kSizes) return smallest;
    return std::uniform_int_distribution<std::int64_t>(0, std::max<std::int64_t>(smallest - 1, 0))(random);
  }
};

}  // namespace

std::vector<Value> random_arguments(std::span<const types::Parameter> parameters, const AxisSizes& sizes,
                                    int float_bits, Random& random, const std::function<Value(const Value&)>& call) {
  std::optional<UserError> first_failure;
  for (const LoneIntegers integers : {LoneIntegers::kSizes, LoneIntegers::kIndices}) {
    for (const Floats floats : {Floats::kNormal, Floats::kBelowOne, Floats::kAboveOne}) {
      Generator generator{sizes, random, floats, integers};
      std::vector<Value> values;
      std::size_t axis = 0;
      for (const types::Parameter& parameter : parameters) {
        if (parameter.type.holds(Kind::kOpaque))
          throw UserError("cannot make a random record of a forward pass; give ARGs");
        value::Writer writer(parameter.type, float_bits);
        generator.make(writer, writer.layout, axis);
        values.push_back(writer.finish());
      }
      try {
        if (all_finite(floats_of(call(pack(values, float_bits))))) return values;
        throw UserError("the result is not finite");
      } catch (const UserError& failure) {
        if (!first_failure) first_failure = failure;
      }
    }
  }
  throw UserError(fmt::format("{} (on random inputs; give ARGs, or another --size)", first_failure->what()),
                  first_failure->location());
}

std::vector<double> random_weights(std::size_t count, int float_bits, Random& random) {
  std::vector<double> weights(count);
  for (double& weight : weights) {
    const double x = std::uniform_real_distribution(-1.0, 1.0)(random);
    weight = round_to_float(x + std::copysign(0.5, x), float_bits);
  }
  return weights;
}

}  // namespace ksc::data
