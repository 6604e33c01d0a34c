#include "types/flatten.h"

#include <fmt/core.h>

#include <set>
#include <string>
#include <utility>

#include "types/function_builder.h"

namespace ksc::types {
namespace {

class Flattener {
 public:
  Flattener(Resolver& resolver, FunctionId base, const std::vector<bool>& varies)
      : resolver_(resolver),
        environment_(resolver.environment()),
        program_(environment_.program),
        base_(program_[base]),
        varies_(varies),
        name_(base_.name),
        named_(varies.empty() ? base : FunctionId()),
        flat_(base),
        parameters_(base_.parameters) {}

  bool apply(Derivation derivation) {
    if (!take_as_written(derivation)) {
      if (!can_apply(derivation)) return false;
      flat_ = derive_flat(derivation);
    }
    if (named_) {
      const bool exists = !find_obstacle(derivation, name_, signature_of(program_[named_]));
      named_ = exists ? environment_.deriver.derive(derivation, named_) : FunctionId();
    }
    name_ = spell(name_, derivation);
    return true;
  }

  // The outermost function is not built in: with no user's call above it, errors belong at the base function.
  FunctionId finish() {
    if (&program_[flat_] == &base_ && std::holds_alternative<Defined>(base_.definition) && !base_.built_in)
      return flat_;
    FunctionBuilder body = start();
    const FunctionId id = body.finish(body.call(flat_, body.argument()));
    Function& function = program_.functions[id.index()];
    function.built_in = false;
    function.comment = program_[flat_].comment.empty() ? base_.comment : program_[flat_].comment;
    return id;
  }

 private:
  bool varies(std::size_t parameter) const {
    return varies_.empty() || (parameter < varies_.size() && varies_[parameter]);
  }

  std::vector<std::size_t> varying_parameters() const {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (varies(i)) indices.push_back(i);
    }
    return indices;
  }

  FunctionBuilder start() { return {program_, name_, base_.location, parameters_}; }

  bool has_usual_types(Derivation derivation, FunctionId of, FunctionId derived) const {
    return is_same_derived(signature_of(program_[derived]), derived_signature(derivation, signature_of(program_[of])));
  }

  // A hand-written form keeps its own parameters where deriving the flat form would not reach it.
  bool take_as_written(Derivation derivation) {
    const FunctionId written = environment_.functions.find_hand_written(derivation, named_);
    if (!written || (takes_tangent(derivation) ? has_usual_types(derivation, named_, written) : flat_ == named_))
      return false;
    flat_ = written;
    parameters_ = program_[written].parameters;
    return true;
  }

  bool can_apply(Derivation derivation) {
    if (is_pass(derivation) && !varies_.empty()) {
      resolver_.diagnostics().error({}, fmt::format("--wrt does not apply to `{}`", word_of(derivation)));
      return false;
    }
    std::vector<Parameter> varying;
    for (const std::size_t i : varying_parameters()) varying.push_back(parameters_[i]);
    return resolver_.can_derive(derivation, name_, {argument_type(varying), program_[flat_].result}, {});
  }

  FunctionId derive_flat(Derivation derivation) {
    Deriver& deriver = environment_.deriver;
    const bool is_jacobian = derivation == Derivation::kJacobian || derivation == Derivation::kValueAndJacobian;
    if (is_jacobian && varying_parameters().size() < parameters_.size())
      return deriver.jacobians(derivation, flat_, varying_parameters());
    FunctionId derived = deriver.derive(derivation, flat_);
    if (takes_tangent(derivation) && !has_usual_types(derivation, flat_, derived))
      derived = deriver.generate(derivation, flat_);
    if (takes_tangent(derivation) || derivation == Derivation::kGrad || derivation == Derivation::kValueAndGrad)
      derived = with_result(derived, derived_signature(derivation, signature_of(program_[flat_])).result);

    switch (derivation) {
      case Derivation::kFwd: return flatten_forward(derived);
      case Derivation::kRev:
      case Derivation::kSufRev: return flatten_reverse(derived);
      case Derivation::kGrad:
      case Derivation::kValueAndGrad: return restrict_gradient(derived, derivation == Derivation::kValueAndGrad);
      case Derivation::kSufRevPass: parameters_ = reverse_pass_parameters(program_[derived]); break;
      case Derivation::kSufFwdPass:
      case Derivation::kJacobian:
      case Derivation::kValueAndJacobian:
      case Derivation::kShape:
      case Derivation::kCL: break;
    }
    return derived;
  }

  // A hand-written rule spells the tangent of a record as a tuple, but a caller outside is to see the fields.
  FunctionId with_result(FunctionId derived, Type result) {
    if (program_[derived].result == result || !is_same_tangent(program_[derived].result, result)) return derived;
    const FunctionId forwarder = add_forwarder(program_, program_[derived].name, derived);
    program_.functions[forwarder.index()].result = result;
    return forwarder;
  }

  static std::vector<Parameter> reverse_pass_parameters(const Function& pass) {
    if (!is_pair(pass.argument)) return pass.parameters;
    return {{"d_result", pass.argument.parts().front()}, {"record", pass.argument.parts().back()}};
  }

  void append_tangents(std::vector<Parameter> primals) {
    std::set<std::string> taken;
    for (const Parameter& parameter : parameters_) taken.insert(parameter.name);
    for (Parameter& primal : primals) {
      std::string name = "d_" + primal.name;
      if (!taken.insert(name).second) name += std::to_string(parameters_.size());
      parameters_.push_back({std::move(name), primal.type.tangent()});
    }
  }

  bool needs_no_wrapper(FunctionId derived) const {
    return varies_.empty() && program_[derived].argument == argument_type(parameters_);
  }

  FunctionId flatten_forward(FunctionId derived) {
    const std::size_t count = parameters_.size();
    const auto has_tangent = [&](std::size_t i) { return varies(i) && parameters_[i].type.holds(Type::Kind::kFloat); };
    std::vector<Parameter> primals;
    for (std::size_t i = 0; i < count; ++i) {
      if (has_tangent(i)) primals.push_back(parameters_[i]);
    }
    append_tangents(std::move(primals));
    if (needs_no_wrapper(derived)) return derived;

    FunctionBuilder body = start();
    std::vector<ExprId> tangents;
    for (std::size_t i = 0, next = count; i < count; ++i) {
      tangents.push_back(has_tangent(i) ? body.use(body.parameter(next++))
                                        : body.primitive(Primitive::kZeroTangent, body.use(body.parameter(i)),
                                                         parameters_[i].type.tangent()));
    }
    return body.finish(body.call(derived, body.tuple({body.argument(count), body.argument_of(std::move(tangents))})));
  }

  FunctionId flatten_reverse(FunctionId derived) {
    const std::size_t count = parameters_.size();
    append_tangents({{"result", program_[flat_].result}});
    if (needs_no_wrapper(derived)) return derived;
    FunctionBuilder body = start();
    const ExprId tangents = body.call(derived, body.tuple({body.argument(count), body.use(body.parameter(count))}));
    return body.finish(keep_varying(body, tangents, count));
  }

  FunctionId restrict_gradient(FunctionId derived, bool with_value) {
    if (varies_.empty()) return derived;
    FunctionBuilder body = start();
    const ExprId result = body.call(derived, body.argument());
    if (!with_value) return body.finish(keep_varying(body, result, parameters_.size()));
    const std::vector<Local> parts = body.bind_operands(result, 2);
    return body.finish(body.tuple({body.use(parts[0]), keep_varying(body, body.use(parts[1]), parameters_.size())}));
  }

  // From the tangents of the first `count` parameters, those that were asked for.
  ExprId keep_varying(FunctionBuilder& body, ExprId tangents, std::size_t count) const {
    if (varies_.empty()) return tangents;
    const std::vector<Local> all = body.bind_operands(tangents, count);
    std::vector<ExprId> kept;
    for (const std::size_t i : varying_parameters()) kept.push_back(body.use(all[i]));
    return body.argument_of(std::move(kept));
  }

  Resolver& resolver_;
  Environment& environment_;
  Program& program_;
  const Function& base_;
  const std::vector<bool>& varies_;
  // After the derivations so far: the name, the function that it has in a program, if any, and the flat function.
  std::string name_;
  FunctionId named_;
  FunctionId flat_;
  std::vector<Parameter> parameters_;  // Of the flat function, as the interface names them.
};

}  // namespace

FunctionId flatten(Resolver& resolver, FunctionId base, std::span<const Derivation> derivations,
                   const std::vector<bool>& varies) {
  Flattener flattener(resolver, base, varies);
  for (const Derivation derivation : derivations) {
    if (!flattener.apply(derivation)) return {};
  }
  return flattener.finish();
}

}  // namespace ksc::types
