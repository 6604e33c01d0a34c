#include "types/declare.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "types/cpp_names.h"
#include "types/function_builder.h"
#include "types/hints.h"

namespace ksc::types {
namespace {

Type second_part(Type pair) { return is_pair(pair) ? pair.parts().back() : Type(); }

// A derived function is looked up only after all that it could be built from: the names with fewer derivations, and
// for a reverse pass the forward one. An `edef` comes after the `def` that may be its body.
auto declaration_order(const Header* header) {
  const auto& derivations = header->name.derivations;
  return std::tuple(derivations.size(), !derivations.empty() && derivations.back() == Derivation::kSufRevPass,
                    !header->is_def());
}

class Declarer {
 public:
  explicit Declarer(Resolver& resolver)
      : resolver_(resolver),
        program_(resolver.environment().program),
        functions_(resolver.environment().functions),
        diagnostics_(resolver.diagnostics()) {}

  void declare(Header& header) {
    if (header.is_generic()) {
      if (!declare_generic(header)) resolver_.environment().faulty_names.emplace(header.name.base);
      return;
    }
    header.function = header.name.derivations.empty() ? declare_underived(header) : declare_derived(header);
    if (!header.function) resolver_.environment().faulty_names.emplace(header.name.base);
  }

 private:
  bool declare_generic(const Header& header) {
    const FunctionName& name = header.name;
    const Type argument = header.signature().argument;
    const auto fail = [&](const std::string& message) -> Diagnostic& {
      return diagnostics_.error(header.declaration->location, message);
    };
    TypeBindings settled;
    match(argument, argument, settled);
    for (auto& [variable, type] : settled) type = Type::integer();
    if (substitute(header.result, settled).holds(Type::Kind::kVariable)) {
      fail(fmt::format("`{}` returns {}, which its parameters do not settle", name.spelling(),
                       header.result.to_string()));
      return false;
    }
    Generics& generics = functions_.generics();
    const bool is_rule = name.derivations.size() == 1 && takes_tangent(name.derivations.front()) && is_pair(argument) &&
                         !generics.overloads(resolver_.scope(), name.base).empty();
    if (name.base_argument || (!name.derivations.empty() && !is_rule)) {
      fail(fmt::format("`{}` cannot be generic", name.spelling()))
          .help("a generic `def` has a plain name, or is the [fwd f] or [rev f] of a generic f");
      return false;
    }
    for (const Generic& earlier : generics.overloads(resolver_.scope(), name.spelling())) {
      TypeBindings one_way, other_way;
      if (!match(earlier.header.argument, argument, one_way) || !match(argument, earlier.header.argument, other_way))
        continue;
      fail(fmt::format("`{}` is defined twice for {}", name.spelling(), describe_operands(argument)))
          .note(earlier.header.location, "the other one is here");
      return false;
    }
    if (refuse_primitive(name)) return false;
    generics.declare({resolver_.scope(), &std::get<syntax::Def>(header.declaration->form), make_function(header)});
    return true;
  }

  // What an `edef` of this name stands for, if it is not to get its body from a header.
  FunctionId find_built_in(std::string_view name, Type argument) {
    if (!resolver_.environment().has_headers) return functions_.find_built_in(name, argument);
    const bool is_element_wise = argument.is(Type::Kind::kTensor) && functions_.find_built_in(name, Type::floating()) &&
                                 !functions_.find_declared_in(Scope::kPrelude, name, argument) &&
                                 !match_builtin(name, argument);
    return outranks_headers(name) && !is_element_wise ? functions_.find_built_in(name, argument) : FunctionId();
  }

  FunctionId declare_underived(Header& header) {
    const FunctionName& name = header.name;
    const Signature signature = header.signature();
    if (name.base_argument && *name.base_argument != signature.argument) {
      diagnostics_.error(name.location,
                         fmt::format("the name says that `{}` takes {}, but it is declared to take {}", name.base,
                                     name.base_argument->to_string(), signature.argument.to_string()));
      return {};
    }
    if (const FunctionId earlier = functions_.find_declared_in(resolver_.scope(), name.base, signature.argument)) {
      return redeclare(header, earlier);
    }
    if (!header.is_def()) {
      const FunctionId built_in = find_built_in(name.base, signature.argument);
      if (built_in && program_[built_in].result == signature.result) return built_in;
    }
    if (refuse_primitive(name)) return {};
    header.base = add_function(program_, make_function(header));
    functions_.declare(resolver_.scope(), header.base);
    return header.base;
  }

  FunctionId declare_derived(Header& header) {
    const FunctionName& name = header.name;
    const Derivation derivation = name.derivations.back();
    header.base = find_owned_base(header);
    const FunctionId of =
        resolver_.derive(header.base, std::span(name.derivations).first(name.derivations.size() - 1), name.location);
    if (!of) return {};
    // Nothing can call it or differentiate through it.
    if (!header.is_def() && program_[of].argument.holds(Type::Kind::kLam)) return of;
    if (!resolver_.can_derive(derivation, program_[of].name, signature_of(program_[of]), name.location)) return {};
    if (const FunctionId earlier = functions_.find_hand_written(derivation, of)) return redeclare(header, earlier);
    if (!check_derived_signature(header, of)) return {};

    const FunctionId function =
        header.is_def() ? add_function(program_, make_function(header)) : find_derived_body(header, of);
    functions_.declare_hand_written(derivation, of, function);
    // The passes of the prelude's public functions serve calls by name only; callers do better with the body.
    if (resolver_.scope() == Scope::kUser || (name.base.starts_with('$') && !is_builtin(name.base))) attach_rules(of);
    return function;
  }

  // The underived function, as one that this scope may attach rules to.
  FunctionId find_owned_base(const Header& header) {
    const FunctionName& name = header.name;
    if (refuse_primitive(name)) return {};
    const auto argument =
        name.base_argument ? name.base_argument : underlying_argument(name.derivations, header.signature().argument);
    if (!argument) {
      diagnostics_
          .error(name.location, fmt::format("the parameters of `{}` do not show the argument type of `{}`",
                                            name.spelling(), name.base))
          .help(takes_tangent(name.derivations.back())
                    ? fmt::format("it has two parameters: the arguments of `{}` as one, and the tangent", name.base)
                    : fmt::format("spell the type: {}", spell(fmt::format("[{} TYPE]", name.base), name.derivations)));
      return {};
    }
    const FunctionId base = resolver_.find_base(name, *argument);
    if (!base || resolver_.scope() == Scope::kPrelude ||
        functions_.find_declared_in(Scope::kUser, name.base, *argument))
      return base;
    return functions_.adopt(base);
  }

  bool refuse_primitive(const FunctionName& name) {
    if (!is_reserved_for_primitive(name.base)) return false;
    diagnostics_
        .error(name.location,
               fmt::format("`{}` is a primitive, so a program cannot declare `{}`", name.base, name.spelling()))
        .help("choose another name");
    return true;
  }

  // An `edef` may repeat what is already declared.
  FunctionId redeclare(const Header& header, FunctionId earlier_id) {
    const Function& earlier = program_[earlier_id];
    const Signature signature = header.signature();
    if (!header.is_def() && signature == signature_of(earlier)) return earlier_id;
    const std::string problem =
        header.is_def()
            ? fmt::format("`{}` is defined twice for {}", earlier.name, describe_operands(signature.argument))
            : fmt::format("this `edef` of `{}` returns {}, but its other declaration returns {}", earlier.name,
                          signature.result.to_string(), earlier.result.to_string());
    diagnostics_.error(header.declaration->location, problem).note(earlier.location, "the other one is here");
    return {};
  }

  bool check_derived_signature(const Header& header, FunctionId of) {
    const Derivation derivation = header.name.derivations.back();
    const Signature actual = header.signature();
    const bool is_reverse_pass = derivation == Derivation::kSufRevPass;
    const FunctionId forward_pass =
        is_reverse_pass ? functions_.find_hand_written(Derivation::kSufFwdPass, of) : FunctionId();
    const Type own_record = second_part(is_reverse_pass ? actual.argument : actual.result);
    const Type record = forward_pass ? second_part(program_[forward_pass].result) : own_record;

    Signature expected = derived_signature(derivation, signature_of(program_[of]), record);
    if (derivation == Derivation::kShape) expected.result = actual.result;
    const bool is_never_used =
        (takes_tangent(derivation) || is_pass(derivation)) && !program_[of].result.holds(Type::Kind::kFloat);
    if (is_same_derived(actual, expected) || is_never_used) return true;

    const bool takes = !is_same_tangent(actual.argument, expected.argument);
    Diagnostic& error = diagnostics_.error(
        header.declaration->location,
        fmt::format("`{}` must {} {}, but this one {}s {}", header.name.spelling(), takes ? "take" : "return",
                    (takes ? expected.argument : expected.result).to_string(), takes ? "take" : "return",
                    (takes ? actual.argument : actual.result).to_string()));
    if (forward_pass) error.note(program_[forward_pass].location, "the forward pass chooses the record");
    return false;
  }

  Function make_function(const Header& header) const {
    Function function{.name = header.name.spelling(),
                      .location = header.declaration->location,
                      .comment = header.declaration->comment,
                      .parameters = header.parameters,
                      .argument = argument_type(header.parameters),
                      .result = header.result,
                      .built_in = resolver_.scope() == Scope::kPrelude};
    if (!header.is_def()) function.definition = External{derived_identifier(header.name.base, header.name.derivations)};
    return function;
  }

  // For an `edef` with a derived name and no `def`.
  FunctionId find_derived_body(const Header& header, FunctionId of) {
    const FunctionId built_in = find_built_in_derivative(header);
    if (!built_in) {
      const Derivation derivation = header.name.derivations.back();
      const bool is_usual =
          is_same_derived(header.signature(), derived_signature(derivation, signature_of(program_[of])));
      return takes_tangent(derivation) && is_usual ? add_flat_external(header, of)
                                                   : add_function(program_, make_function(header));
    }
    const FunctionId function = add_forwarder(program_, header.name.spelling(), built_in);
    if (functions_.original_of(header.base)) restated_.insert(function);
    return function;
  }

  FunctionId find_built_in_derivative(const Header& header) {
    FunctionId function = find_built_in(header.name.base, program_[header.base].argument);
    for (const Derivation derivation : header.name.derivations) {
      if (!function || find_obstacle(derivation, "", signature_of(program_[function]))) return {};
      function = resolver_.environment().deriver.derive(derivation, function);
    }
    return signature_of(program_[function]) == header.signature() ? function : FunctionId();
  }

  // C++ takes the same flat list for an external derivative as for an exported one.
  FunctionId add_flat_external(const Header& header, FunctionId of) {
    const std::vector<Parameter>& primals = program_[of].parameters;
    Function external = make_function(header);
    FunctionBuilder body(program_, external.name, external.location, header.parameters);
    std::vector<Local> operands = body.bind_operands(body.argument(1), primals.size());
    if (header.name.derivations.back() != Derivation::kFwd) {
      operands.push_back(body.parameter(1));
    } else if (program_[of].argument.holds(Type::Kind::kFloat)) {
      for (const Local tangent : body.bind_operands(body.use(body.parameter(1)), primals.size())) {
        if (tangent.type.holds(Type::Kind::kFloat)) operands.push_back(tangent);
      }
    }

    external.parameters.clear();
    std::vector<ExprId> values;
    for (const Local operand : operands) {
      external.parameters.push_back({fmt::format("x{}", values.size() + 1), operand.type});
      values.push_back(body.use(operand));
    }
    external.argument = argument_type(external.parameters);
    return body.finish(body.call(add_function(program_, std::move(external)), body.argument_of(std::move(values))));
  }

  void attach_rules(FunctionId of) {
    if (!program_[of].result.holds(Type::Kind::kFloat)) return;
    const auto written = [&](Derivation derivation) { return functions_.find_hand_written(derivation, of); };
    const auto unless_restated = [&](FunctionId rule) { return restated_.contains(rule) ? FunctionId() : rule; };

    Rules rules{.forward = unless_restated(written(Derivation::kFwd))};
    const FunctionId forward_pass = written(Derivation::kSufFwdPass);
    const FunctionId reverse_pass = written(Derivation::kSufRevPass);
    if (!forward_pass || !reverse_pass) {
      const FunctionId sufrev = written(Derivation::kSufRev);
      rules.reverse = unless_restated(sufrev ? sufrev : written(Derivation::kRev));
    } else if (unless_restated(forward_pass) || unless_restated(reverse_pass)) {
      rules.forward_pass = forward_pass;
      rules.reverse_pass = reverse_pass;
    }
    program_.functions[of.index()].rules = rules;
  }

  Resolver& resolver_;
  Program& program_;
  FunctionTable& functions_;
  Diagnostics& diagnostics_;
  // `edef`s of the built-in derivatives of built-in functions. As rules they would only hinder the optimiser.
  std::set<FunctionId> restated_;
};

}  // namespace

void declare_functions(Resolver& resolver, std::span<Header* const> headers) {
  std::vector<Header*> ordered(headers.begin(), headers.end());
  std::stable_sort(ordered.begin(), ordered.end(),
                   [](const Header* a, const Header* b) { return declaration_order(a) < declaration_order(b); });
  Declarer declarer(resolver);
  for (Header* header : ordered) declarer.declare(*header);
}

void declare_constructor(Resolver& resolver, Type record) {
  FunctionTable& functions = resolver.environment().functions;
  std::vector<Parameter> fields;
  for (const Type part : record.parts()) fields.push_back({record.fields()[fields.size()], part});
  if (functions.find_declared_in(resolver.scope(), record.name(), argument_type(fields))) return;
  FunctionBuilder body(resolver.environment().program, record.name(), {}, fields);
  const ExprId parts = fields.size() == 1 ? body.tuple({body.argument()}) : body.argument();
  functions.declare(resolver.scope(), body.finish(body.primitive(Primitive::kRetype, parts, record)));
}

}  // namespace ksc::types
