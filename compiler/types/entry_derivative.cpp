#include "types/entry_derivative.h"

#include <algorithm>

#include "types/flatten.h"
#include "types/function_builder.h"

namespace ksc::types {
namespace {

// Puts `stop_gradient` around the unused parts of a value, since a zero tangent times an infinite slope is NaN.
class UnusedParts {
 public:
  UnusedParts(FunctionBuilder& body, const std::vector<bool>& is_used) : body_(body), is_used_(is_used) {}

  ExprId stop(Local value) {
    if (value.type.is(Type::Kind::kTuple) && value.type.holds(Type::Kind::kFloat)) {
      std::vector<ExprId> parts;
      while (parts.size() < value.type.parts().size())
        parts.push_back(stop(body_.bind(body_.part(body_.use(value), parts.size()))));
      return body_.tuple(std::move(parts));
    }
    const ExprId whole = body_.use(value);
    return takes_used_leaf(value.type) ? whole : body_.primitive(Primitive::kStopGradient, whole, value.type);
  }

 private:
  bool takes_used_leaf(Type type) {
    if (type.is(Type::Kind::kFloat)) return is_used_.at(next_++);
    if (type.is(Type::Kind::kTensor) || type.is(Type::Kind::kOpaque)) return takes_used_leaf(type.element());
    return type.is(Type::Kind::kTuple) &&
           std::ranges::count_if(type.parts(), [&](Type part) { return takes_used_leaf(part); }) > 0;
  }

  FunctionBuilder& body_;
  const std::vector<bool>& is_used_;
  std::size_t next_ = 0;
};

FunctionId without_unused_parts(Program& program, FunctionId id, const std::vector<bool>& is_used) {
  if (std::ranges::count(is_used, false) == 0) return id;
  FunctionBuilder body(program, program[id].name, program[id].location, program[id].parameters);
  return body.finish(UnusedParts(body, is_used).stop(body.bind(body.call(id, body.argument()))));
}

}  // namespace

std::optional<Entry> derive_entry(Module& module, const Entry& entry, const EntryDerivative& derivative,
                                  Diagnostics& diagnostics) {
  Resolver resolver(module.environment(), Scope::kUser, diagnostics);
  const FunctionId base = without_unused_parts(resolver.environment().program, entry.function, derivative.is_used);
  const FunctionId function = flatten(resolver, base, {&derivative.mode, 1}, derivative.varies);
  if (!function) return std::nullopt;
  return Entry{function, spell(entry.name, derivative.mode), entry.identifier, entry.first_tangent};
}

}  // namespace ksc::types
