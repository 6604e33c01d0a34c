#include "types/resolve.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/spelling.h"
#include "types/hints.h"

namespace ksc::types {
namespace {

std::string typed_name(std::string_view base, Type argument) {
  return fmt::format("[{} {}]", base, argument.to_string());
}

bool is_generic(const Signature& signature) { return signature.argument.holds(Type::Kind::kVariable); }

}  // namespace

std::optional<FunctionName> Resolver::interpret(const syntax::Name& name) {
  FunctionName result{.location = name.location};
  std::span words(name.words);
  if (name.type) {
    result.base_argument = types().resolve(*name.type, diagnostics_);
  } else if (words.size() > 1 && types().is_declared(words.back().text)) {
    result.base_argument =
        types().resolve({.kind = syntax::TypeExpr::Kind::kName, .name = words.back().text}, diagnostics_);
    words = words.first(words.size() - 1);
  }
  if (result.base_argument && is_faulty(*result.base_argument)) return std::nullopt;

  result.base = words.back().text;
  for (auto word = words.rbegin() + 1; word != words.rend(); ++word) {
    const auto derivation = parse_derivation(word->text);
    if (!derivation) {
      report_unknown_derivation(name, *word);
      return std::nullopt;
    }
    result.derivations.push_back(*derivation);
  }
  return result;
}

void Resolver::report_unknown_derivation(const syntax::Name& name, const syntax::Word& word) {
  const syntax::Word& last = name.words.back();
  if (!name.type && &word + 1 == &last && knows(word.text) && !knows(last.text) && !types().is_declared(last.text)) {
    // More likely `[f Flaot]`, which this reports.
    types().resolve({.kind = syntax::TypeExpr::Kind::kName, .location = last.location, .name = last.text},
                    diagnostics_);
    return;
  }
  if (word.text == "D") {
    diagnostics_.error(word.location, "[D f] is only declared by an `edef`, and is never defined or called")
        .help("`fwd` and `rev` apply the derivative to a tangent");
    return;
  }
  Diagnostic& error = diagnostics_.error(word.location, fmt::format("unknown derivation `{}`", word.text));
  SpellingSuggester suggester(word.text);
  std::string all;
  for (const std::string_view derivation : kDerivationWords) {
    suggester.consider(derivation);
    all += fmt::format(" {}", derivation);
  }
  if (!hint_spelling(error, suggester)) error.help("the derivations are" + all);
}

bool Resolver::knows(std::string_view base) const {
  return environment_.functions.knows(scope_, base) || has_faulty_declaration(base);
}

Diagnostic& Resolver::report_unknown(std::string_view base, Location location) {
  Diagnostic& error = diagnostics_.error(location, fmt::format("unknown function `{}`", base));
  if (!wants_hints(diagnostics_) || hint_foreign_function(error, base)) return error;
  if (types().is_declared(base))
    return error.help(
        fmt::format("`{}` names a type; only the name that a record is declared with makes a value", base));
  if (types().has_field(base)) return error.help(fmt::format("a field is read by (.{} ...)", base));
  if (parse_derivation(base)) return error.help(fmt::format("a derived function is called as in ([{} f] ...)", base));
  SpellingSuggester suggester(base);
  for (const std::string_view name : environment_.functions.names(scope_)) suggester.consider(name);
  for (const std::string_view keyword : {"let", "assert", "tuple", "lam", "$dummy"}) suggester.consider(keyword);
  hint_spelling(error, suggester);
  return error;
}

Callee Resolver::find_callee(const FunctionName& name, Type argument, Location call) {
  if (is_faulty(argument)) return {};
  if (!name.derivations.empty()) {
    const FunctionId derived = find_derived_callee(name, argument, call);
    return derived ? Callee(derived) : Callee();
  }
  if (name.base_argument && *name.base_argument != argument) {
    report_wrong_argument(name, *name.base_argument, argument, call);
    return {};
  }
  const Callee callee = environment_.functions.resolve(scope_, name.base, argument);
  if (const auto* function = std::get_if<FunctionId>(&callee))
    environment_.functions.generics().note_call(*function, call);
  if (std::holds_alternative<std::monostate>(callee)) report_no_overload(name.base, argument, call);
  return callee;
}

Type Resolver::find_lambda_argument(const FunctionName& name, std::span<const Type> operands,
                                    std::size_t position) const {
  const Type given = operands.size() == 1 ? operands.front() : Type::tuple({operands.begin(), operands.end()});
  std::vector<Signature> overloads = environment_.functions.signatures(scope_, name.base);
  if (name.base_argument) overloads = {{*name.base_argument, Type()}};
  Type found;
  for (const Signature& overload : overloads) {
    TypeBindings bindings;
    if (!match(overload.argument, given, bindings) || (operands.size() > 1 && !overload.argument.is_plain_tuple()))
      continue;
    const Type lam = operands.size() == 1 ? overload.argument : overload.argument.parts()[position];
    if (!lam.is(Type::Kind::kLam)) continue;
    const Type argument = substitute(lam.argument(), bindings);
    if (overload.argument.holds(Type::Kind::kVariable) && !is_faulty(found)) break;
    if (argument.holds(Type::Kind::kVariable) || conflict(argument, found)) return {};
    found = argument;
    if (overload.argument.holds(Type::Kind::kVariable)) break;
  }
  const GenericBuiltin* primitive = find_generic_builtin(name.base);
  if (!is_faulty(found) || primitive == nullptr || primitive->lambda_argument == nullptr) return found;
  const bool has_too_many = operands.size() > primitive->operand_count();
  return has_too_many ? Type() : primitive->lambda_argument(operands, position);
}

FunctionId Resolver::find_derived_callee(const FunctionName& name, Type argument, Location call) {
  FunctionTable& functions = environment_.functions;
  const auto& derivations = name.derivations;
  auto base_argument = name.base_argument ? name.base_argument : underlying_argument(derivations, argument);
  if (!name.base_argument && !(base_argument && functions.find(scope_, name.base, *base_argument))) {
    if (has_faulty_declaration(name.base)) return {};
    if (std::find(derivations.begin(), derivations.end(), Derivation::kSufRevPass) != derivations.end()) {
      diagnostics_
          .error(name.location, fmt::format("`{}` must spell the argument type of `{}`", name.spelling(), name.base))
          .help(fmt::format("write [sufrevpass [{} TYPE]], since a record does not tell the type", name.base));
      return {};
    }
    // With one candidate, the message can say just what the derived function takes.
    if (wants_hints(diagnostics_)) {
      const auto overloads = functions.signatures(scope_, name.base);
      if (overloads.size() == 1 && !is_generic(overloads.front())) base_argument = overloads.front().argument;
    }
  }
  if (!base_argument) {
    diagnostics_
        .error(call, fmt::format("`{}` takes an argument and a tangent, but is given {}", name.spelling(),
                                 describe_operands(argument)))
        .help(fmt::format("the arguments of `{0}` go in one tuple: ([rev {0}] (tuple x y) d)", name.base));
    return {};
  }

  const FunctionId base = find_base(name, *base_argument);
  const FunctionId of = derive(base, std::span(derivations).first(derivations.size() - 1), call);
  const FunctionId derived = derive(of, std::span(derivations).last(1), call);
  if (!derived || is_same_tangent(environment_.program[derived].argument, argument)) return derived;
  // A hand-written form with unusual types does not hide the generated one.
  if (takes_tangent(derivations.back())) {
    const FunctionId generated = environment_.deriver.generate(derivations.back(), of);
    if (is_same_tangent(environment_.program[generated].argument, argument)) return generated;
  }
  if (!has_faulty_declaration(name.base))
    report_wrong_argument(name, environment_.program[derived].argument, argument, call);
  return {};
}

FunctionId Resolver::find_base(const FunctionName& name, Type argument) {
  const FunctionId function = environment_.functions.find(scope_, name.base, argument);
  environment_.functions.generics().note_call(function, name.location);
  if (function) return function;
  if (knows(name.base)) {
    report_no_overload(name.base, argument, name.location);
  } else {
    report_unknown(name.base, name.location);
  }
  return {};
}

FunctionId Resolver::find_base(const FunctionName& name) {
  if (name.base_argument || !knows(name.base)) return find_base(name, name.base_argument.value_or(Type()));
  auto own = environment_.functions.overloads_in(scope_, name.base);
  std::erase_if(own, [&](FunctionId function) { return bool(environment_.functions.original_of(function)); });
  if (own.size() == 1) return own.front();
  const auto overloads = environment_.functions.signatures(scope_, name.base);
  // A built-in function of Floats also takes tensors, but its bare name means the former.
  const bool has_own_generic = !environment_.functions.generics().overloads(scope_, name.base).empty();
  const auto exact = std::ranges::count(overloads, false, is_generic);
  if (exact == 1 && !has_own_generic) return find_base(name, overloads.front().argument);

  Diagnostic& error = diagnostics_.error(name.location, fmt::format("`{}` is {}, so its name needs a type", name.base,
                                                                    overloads.size() == 1 ? "generic" : "overloaded"));
  note_overloads(error, name.base, overloads);
  const Type example = exact == 0 ? Type::tensor(1, Type::floating()) : overloads.front().argument;
  error.help(fmt::format("write it as in '{}'", spell(typed_name(name.base, example), name.derivations)));
  return {};
}

FunctionId Resolver::derive(FunctionId base, std::span<const Derivation> derivations, Location location) {
  FunctionId function = base;
  for (const Derivation derivation : derivations) {
    if (!function) break;
    const Function& of = environment_.program[function];
    const bool possible = can_derive(derivation, of.name, signature_of(of), location);
    function = possible ? environment_.deriver.derive(derivation, function) : FunctionId();
  }
  return function;
}

bool Resolver::can_derive(Derivation derivation, std::string_view name, Signature of, Location location) {
  const auto obstacle = find_obstacle(derivation, name, of);
  if (obstacle) diagnostics_.error(location, obstacle->message).help(obstacle->help);
  return !obstacle;
}

bool Resolver::report_ambiguity(std::string_view base, Type argument, Location location) {
  const auto matches = environment_.functions.generics().best_matches(scope_, base, argument);
  if (matches.size() < 2 || is_faulty(argument)) return false;
  Diagnostic& error =
      diagnostics_.error(location, fmt::format("more than one `{}` takes {}", base, describe_operands(argument)));
  for (const Generic* generic : matches) error.note(generic->header.location, "this one does");
  error.help("a `def` for just these types would win");
  return true;
}

void Resolver::report_no_overload(std::string_view base, Type argument, Location location) {
  if (has_faulty_declaration(base) || report_ambiguity(base, argument, location)) return;
  if (const auto field = parse_field(base); field && environment_.functions.signatures(scope_, base).empty())
    return report_no_field(diagnostics_, location, *field, argument);
  Diagnostic& error =
      diagnostics_.error(location, fmt::format("no function `{}` takes {}", base, describe_operands(argument)));
  if (!wants_hints(diagnostics_)) return;
  const FunctionTable& functions = environment_.functions;
  note_overloads(error, base, functions.signatures(scope_, base));
  if (const auto own = functions.overloads_in(scope_, base);
      own.size() == 1 && !environment_.program[own.front()].built_in) {
    error.note(environment_.program[own.front()].location, fmt::format("`{}` is declared here", base));
  }
  if (parse_derivation(base)) {
    error.help(argument.holds(Type::Kind::kLam) ? "a `lam` has one argument, so several go in one tuple"
                                                : fmt::format("a derived function is called as in ([{} f] ...)", base));
  }
  for (const Signature& overload : functions.signatures(scope_, base)) {
    if (overload.argument.is_record()) hint_conversion(error, overload.argument, argument);
  }
  hint_operator(error, base, argument);
  hint_arguments(error, argument, [&](Type other) { return functions.accepts(scope_, base, other); });
}

void Resolver::report_wrong_argument(const FunctionName& name, Type expected, Type argument, Location call) {
  Diagnostic& error = diagnostics_.error(call, fmt::format("`{}` takes {}, but is given {}", name.spelling(),
                                                           describe_operands(expected), describe_operands(argument)));
  if (!name.derivations.empty() && takes_tangent(name.derivations.back()) && is_pair(expected)) {
    if (!is_pair(argument)) {
      error.help("pass the function's arguments as one tuple, and then the tangent");
    } else if (argument.parts().front() == expected.parts().front()) {
      error.note("a tangent has Float for Float, and the empty tuple for Integer, Bool and String");
    }
  }
  hint_arguments(error, argument, [&](Type other) { return other == expected; });
}

}  // namespace ksc::types
