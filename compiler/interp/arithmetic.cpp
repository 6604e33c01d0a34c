#include "interp/arithmetic.h"

#include <fmt/format.h>

#include <cmath>

#include "interp/tape.h"

namespace ksc::interp {
namespace {

using Kind = Datum::Kind;

Datum evaluate(const Context& context, const FloatOperation& operation, const FloatOperation::Operands& operands) {
  const double result = operation.evaluate(operands);
  return Datum::floating(operation.rounds ? context.to_float(result) : result);
}

Datum on_constants(Context& context, std::string_view culprit, const FloatOperation& operation, const Datum& x,
                   const Datum& y) {
  const bool y_is_float = y.is(Kind::kFloat);
  const FloatOperation::Operands operands = {x.number(), y_is_float ? y.number() : 0, y_is_float ? 0 : y.integer()};
  Datum result = evaluate(context, operation, operands);
  if (context.options.debug_nans && std::isnan(result.number()) && !std::isunordered(operands.x, operands.y)) {
    throw UserError(
        fmt::format("`{}` gave NaN in the {} pass", culprit, context.now.in_reverse_pass ? "reverse" : "forward"));
  }
  return result;
}

Datum on_any(Context& context, std::string_view culprit, const FloatOperation& operation, const Datum& x,
             const Datum& y) {
  const Level level = level_of(x).depth >= level_of(y).depth ? level_of(x) : level_of(y);
  if (level.depth == 0) {
    if (x.is(Kind::kMissing)) return x;
    if (y.is(Kind::kMissing)) return y;
    return on_constants(context, culprit, operation, x, y);
  }

  const Datum result = on_any(context, culprit, operation, primal_at(level, x), primal_at(level, y));
  if (level.tape) return level.tape->record(operation, x, y, result);

  const auto term = [&](const Datum& value) { return Term{context, culprit, value}; };
  const auto contribution = [&](FloatOperation::Partial partial, const Datum& operand) -> FloatOperation::Contribution {
    if (!partial || level_of(operand).depth != level.depth) return {};
    return partial(
        {term(primal_at(level, x)), term(primal_at(level, y)), term(result), term(operand.as<Tracked>().tangent)});
  };
  const auto from_x = contribution(operation.by_x, x);
  const auto from_y = contribution(operation.by_y, y);
  if (!from_x && !from_y) return result;
  const FloatOperation& add = operation.rounds ? kAdd : kAccumulate;
  const Term tangent = from_x && from_y ? compute(add, *from_x, from_y->value) : from_x ? *from_x : *from_y;
  return Datum::make(Tracked{level, result, tangent.value});
}

double sum(const FloatOperation::Operands& v) { return v.x + v.y; }

}  // namespace

const FloatOperation kAdd = {"add", sum, unchanged, unchanged};
const FloatOperation kAccumulate = {"sum", sum, unchanged, unchanged, /*rounds=*/false};

Datum compute(Context& context, const FloatOperation& operation, const Datum& x, const Datum& y) {
  if (x.is(Kind::kFloat) && y.is(Kind::kFloat) && !context.options.debug_nans) {
    return evaluate(context, operation, {x.number(), y.number(), 0});
  }
  return on_any(context, operation.name, operation, x, y);
}

Term compute(const FloatOperation& operation, const Term& x, const Datum& y) {
  return {x.context, x.culprit, on_any(x.context, x.culprit, operation, x.value, y)};
}

Datum round_total(const Context& context, const Datum& total) {
  if (total.is(Kind::kFloat)) return Datum::floating(context.to_float(total.number()));
  if (!total.is(Kind::kTracked) || context.options.float_bits == 64) return total;
  // The tangent may stay wide: it is rounded when it is used or handed out.
  Tracked rounded = total.as<Tracked>();
  rounded.primal = round_total(context, rounded.primal);
  return Datum::make(std::move(rounded));
}

}  // namespace ksc::interp
