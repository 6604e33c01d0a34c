#include "types/entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "support/cpp_identifier.h"
#include "syntax/decode.h"
#include "syntax/parse.h"
#include "syntax/read.h"
#include "types/cpp_names.h"
#include "types/flatten.h"
#include "types/instances.h"
#include "types/resolve.h"

namespace ksc::types {
namespace {

struct Request {
  std::string_view name;
  std::optional<std::string_view> identifier;
};

// `=` is also a character of names, so it starts an identifier only where it cannot be part of one.
Request split_request(const Resolver& resolver, std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || text.ends_with(']') || resolver.knows(text)) return {text, std::nullopt};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// Its words point into `sources`.
std::optional<syntax::Name> parse_typed_name(std::string_view text, Sources& sources, Diagnostics& diagnostics) {
  const auto forms = syntax::read(sources, sources.add("", syntax::decode(text).text), diagnostics);
  if (!forms) return std::nullopt;
  if (forms->size() == 1) return syntax::parse_name(forms->front(), diagnostics);
  diagnostics.error({}, fmt::format("`{}` is not the name of a function", text))
      .help("names look like f, '[rev f]' and '[grad [f (Vec Float)]]'");
  return std::nullopt;
}

bool takes_a_derivative(std::span<const Derivation> derivations) {
  return std::any_of(derivations.begin(), derivations.end(),
                     [](Derivation each) { return each != Derivation::kShape && each != Derivation::kCL; });
}

std::optional<std::vector<bool>> mark_varying(const Function& base, std::span<const std::string> wrt,
                                              Diagnostics& diagnostics) {
  const auto& parameters = base.parameters;
  std::vector<bool> varies(wrt.empty() ? 0 : parameters.size());
  for (const std::string& name : wrt) {
    const auto found =
        std::find_if(parameters.rbegin(), parameters.rend(), [&](const Parameter& each) { return each.name == name; });
    if (found == parameters.rend()) {
      std::string all;
      for (const Parameter& parameter : parameters) all += (all.empty() ? "" : ", ") + parameter.name;
      diagnostics.error({}, fmt::format("--wrt names `{}`, which is not a parameter of `{}`", name, base.name))
          .note(all.empty() ? "it has no parameters" : "its parameters are " + all);
      return std::nullopt;
    }
    varies[static_cast<std::size_t>(parameters.rend() - found) - 1] = true;
  }
  return varies;
}

std::optional<Entry> make_entry(Resolver& resolver, const Export& target, const std::vector<bool>& varies) {
  const Program& program = resolver.environment().program;
  const Function& base = program[target.base];
  if (base.argument.holds(Type::Kind::kLam)) {
    resolver.diagnostics().error({}, fmt::format("`{}` takes a `lam`, so only a program can call it", base.name));
    return std::nullopt;
  }
  const FunctionId function = flatten(resolver, target.base, target.derivations, varies);
  if (!function) return std::nullopt;
  // A reverse pass takes its tangent before its record, and so has no run of tangents at the end.
  const auto& derivations = target.derivations;
  const bool has_record =
      std::find(derivations.begin(), derivations.end(), Derivation::kSufRevPass) != derivations.end();
  const std::size_t count = program[function].parameters.size();
  return Entry{function, spell(base.name, derivations), derived_identifier(base.name, derivations),
               static_cast<int>(has_record ? count : std::min(count, base.parameters.size()))};
}

std::optional<Entry> make_requested_entry(Resolver& resolver, std::string_view text, std::span<const std::string> wrt) {
  Diagnostics& diagnostics = resolver.diagnostics();
  const auto [spelling, identifier] = split_request(resolver, text);
  if (identifier && cpp_identifier(*identifier) != *identifier) {
    diagnostics.error({}, fmt::format("`{}` cannot name a function in C++", *identifier))
        .help(fmt::format("`{}` can", cpp_identifier(*identifier)));
    return std::nullopt;
  }
  Sources sources;
  const auto written = parse_typed_name(spelling, sources, diagnostics);
  const auto name = written ? resolver.interpret(*written) : std::nullopt;
  if (!name) return std::nullopt;
  const FunctionId base = resolver.find_base(*name);
  if (!base || !complete_functions(resolver.environment(), diagnostics)) return std::nullopt;

  if (!wrt.empty() && !takes_a_derivative(name->derivations)) {
    diagnostics.error({}, fmt::format("--wrt needs a derivative, which `{}` is not", name->spelling()))
        .help(fmt::format("'[rev {}]' is one", name->base));
    return std::nullopt;
  }
  const auto varies = mark_varying(resolver.environment().program[base], wrt, diagnostics);
  auto entry = varies ? make_entry(resolver, {base, name->derivations}, *varies) : std::nullopt;
  if (entry && identifier) entry->identifier = *identifier;
  return entry;
}

FunctionId find_main(Module& module) {
  return module.environment().functions.find_declared_in(Scope::kUser, "main", Type::tuple({}));
}

}  // namespace

std::optional<Entry> make_entry(Module& module, std::string_view name, std::span<const std::string> wrt,
                                Diagnostics& diagnostics) {
  // The name is the only file of its own Sources, so its errors are passed on without their locations. The program's
  // first file is a part of the prelude, where no error is ever shown.
  Diagnostics located;
  Resolver resolver(module.environment(), Scope::kUser, located);
  auto entry = make_requested_entry(resolver, name, wrt);
  for (const Diagnostic& error : located.errors()) {
    const auto in_program = [](Location location) { return location.file != FileId(0) ? location : Location(); };
    Diagnostic& copy = diagnostics.error(in_program(error.location), error.message);
    copy.helps = error.helps;
    for (const Diagnostic::Note& note : error.notes) {
      if (!note.location.file) copy.note(note.text);
    }
  }
  return located.empty() ? entry : std::nullopt;
}

bool has_main(Module& module) { return bool(find_main(module)); }

std::optional<Entry> main_entry(Module& module, Diagnostics& diagnostics) {
  const FunctionId main = find_main(module);
  if (main && module.program()[main].result == Type::integer()) {
    Resolver resolver(module.environment(), Scope::kUser, diagnostics);
    return make_entry(resolver, {main, {}}, {});
  }
  const auto others = module.environment().functions.overloads_in(Scope::kUser, "main");
  Diagnostic& error = others.empty() ? diagnostics.error({}, "the program has no `main`")
                                     : diagnostics.error(module.program()[main ? main : others.front()].location,
                                                         "`main` must take no arguments and return an Integer");
  error.help("a program runs (def main Integer () ...), and `ksc call` runs any other function");
  return std::nullopt;
}

std::vector<Entry> default_exports(Module& module) {
  Diagnostics ignored;
  Resolver resolver(module.environment(), Scope::kUser, ignored);
  std::set<std::pair<FunctionId, std::vector<Derivation>>> seen = {{find_main(module), {}}};
  std::vector<Entry> entries;
  for (const Export& target : module.environment().exports) {
    if (!seen.emplace(target.base, target.derivations).second) continue;
    if (auto entry = make_entry(resolver, target, {})) entries.push_back(std::move(*entry));
  }
  return entries;
}

bool check_identifiers(const Program& program, std::span<const Entry> entries, Diagnostics& diagnostics) {
  CppNamespace exports(CppNamespace::Contents::kExports);
  bool distinct = true;
  for (const Entry& entry : entries) {
    if (Diagnostic* error = exports.claim(entry.identifier, program[entry.function], diagnostics)) {
      error->help("choose an identifier with --export 'NAME=identifier'");
      distinct = false;
    }
  }
  return distinct;
}

}  // namespace ksc::types
