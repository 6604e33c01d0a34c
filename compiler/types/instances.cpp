#include "types/instances.h"

#include <fmt/core.h>

#include <set>

#include "types/check_body.h"
#include "types/hints.h"

namespace ksc::types {
namespace {

// Of instances of one `def` that each ask for the next.
constexpr int kMostLevels = 16;
constexpr std::size_t kMostCallsShown = 4;

int count_levels(const Instance& instance) {
  int levels = 0;
  for (const Instance* outer = &instance; outer != nullptr; outer = outer->caller)
    levels += outer->generic == instance.generic ? 1 : 0;
  return levels;
}

// A generic [fwd f] or [rev f] holds for each instance of f that its first parameter takes.
FunctionId find_rule(Resolver& resolver, const Instance& instance, Derivation derivation) {
  Environment& environment = resolver.environment();
  Generics& generics = environment.functions.generics();
  const Function& of = environment.program[instance.function];
  if (!of.result.holds(Type::Kind::kFloat) || of.argument.holds(Type::Kind::kLam)) return {};
  const Signature wanted = derived_signature(derivation, signature_of(of));
  const auto rules =
      generics.best_matches(resolver.scope(), spell(of.name, derivation), Type::tuple({of.argument, Type()}));
  if (rules.empty()) return {};
  const Function& header = rules.front()->header;
  TypeBindings bindings;
  if (match(header.argument, wanted.argument, bindings) &&
      is_same_tangent(substitute(header.result, bindings), wanted.result)) {
    const FunctionId rule = generics.instantiate(*rules.front(), wanted.argument);
    generics.note_call(rule, instance.call);
    return rule;
  }
  resolver.diagnostics()
      .error(header.location, fmt::format("`{}` must take {} and return {}", header.name, wanted.argument.to_string(),
                                          wanted.result.to_string()))
      .help("a generic rule serves the types that are their own tangents; write one by hand for this type");
  return {};
}

void check_instance(Resolver& resolver, const Instance& instance) {
  Function& function = resolver.environment().program.functions[instance.function.index()];
  const syntax::Def& def = *instance.generic->def;
  Diagnostics& diagnostics = resolver.diagnostics();
  if (is_faulty(function.argument) || is_faulty(function.result))
    diagnostics.error(function.location, "the variable for a tensor's rank must stand for an index type");
  const Type result = forbid_lam(function.result, def.result.location, "the result of a function", diagnostics);
  resolver.types().bind(instance.bindings);
  function.definition = check_def(resolver, def, function.name, function.parameters, result);
  resolver.types().bind({});
  const FunctionId sufrev = find_rule(resolver, instance, Derivation::kSufRev);
  function.rules = {.forward = find_rule(resolver, instance, Derivation::kFwd),
                    .reverse = sufrev ? sufrev : find_rule(resolver, instance, Derivation::kRev)};
}

// An error in the prelude belongs to the user's call.
Diagnostic with_calls(const Program& program, Diagnostic error, const Instance& instance) {
  std::size_t shown = 0;
  for (const Instance* outer = &instance; outer != nullptr && shown < kMostCallsShown; outer = outer->caller) {
    const Function& function = program[outer->function];
    const std::string text = fmt::format("`{}` is called with {}", function.name, describe_operands(function.argument));
    if (function.built_in) {
      error = {outer->call, error.message, {{{}, text}}};
    } else {
      error.note(outer->call, text);
      ++shown;
    }
  }
  return error;
}

}  // namespace

bool complete_functions(Environment& environment, Diagnostics& diagnostics) {
  std::set<const Generic*> faulty;  // One faulty instance of each is enough to show.
  while (const Instance* instance = environment.functions.generics().take_unchecked()) {
    if (faulty.contains(instance->generic)) continue;
    Diagnostics found;
    if (count_levels(*instance) > kMostLevels) {
      found
          .error(instance->call,
                 fmt::format("this recursion calls `{}` at ever new types", instance->generic->header.name))
          .help("a generic `def` is compiled for each type that it is called at");
      diagnostics.add(found.errors().front());
    } else {
      Resolver resolver(environment, instance->generic->scope, found);
      check_instance(resolver, *instance);
      for (const Diagnostic& error : found.errors()) diagnostics.add(with_calls(environment.program, error, *instance));
    }
    if (!found.empty()) faulty.insert(instance->generic);
  }
  if (diagnostics.empty()) environment.specializer.run(diagnostics);
  return diagnostics.empty();
}

}  // namespace ksc::types
