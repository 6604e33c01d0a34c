#include "driver/compilation.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "driver/report.h"
#include "support/error.h"
#include "types/entry.h"
#include "types/entry_outline.h"

namespace ksc::driver {
namespace {

// Runs a step of the front end, which gives nothing if it has reported errors.
template <class Step>
auto or_reject(const Step& step) {
  Diagnostics diagnostics;
  auto result = step(diagnostics);
  if (!result) throw Rejection{std::move(diagnostics)};
  return std::move(*result);
}

}  // namespace

Compilation::Compilation(std::span<const std::string> files, Sources& sources, std::span<const std::string> headers)
    : sources_(sources), module_(or_reject([&](Diagnostics& diagnostics) {
        return types::check_files(files, sources, diagnostics, !headers.empty());
      })) {}

Compilation::Compilation(std::string path, std::string text, syntax::Imports& imports, Sources& sources,
                         std::span<const std::string> headers)
    : sources_(sources), module_(or_reject([&](Diagnostics& diagnostics) {
        return types::check_text(std::move(text), sources, diagnostics, std::move(path), &imports, !headers.empty());
      })) {}

std::size_t Compilation::add_entry(const EntryRequest& request) {
  entries_.push_back(or_reject(
      [&](Diagnostics& diagnostics) { return types::make_entry(module_, request.name, request.wrt, diagnostics); }));
  requests_.push_back(request);
  return entries_.size() - 1;
}

std::size_t Compilation::add_primal(const EntryRequest& request) {
  Diagnostics not_a_derivative;
  const bool takes_wrt = types::make_entry(module_, request.name, request.wrt, not_a_derivative).has_value();
  return add_entry(takes_wrt ? request : EntryRequest{request.name});
}

std::size_t Compilation::add_derivative(std::string_view derivation, const EntryRequest& of) {
  return add_entry({fmt::format("[{} {}]", derivation, of.name), of.wrt});
}

std::size_t Compilation::add_main() {
  entries_.push_back(or_reject([&](Diagnostics& diagnostics) { return types::main_entry(module_, diagnostics); }));
  requests_.push_back({"main"});
  return entries_.size() - 1;
}

void Compilation::derive_last(const types::EntryDerivative& derivative) {
  entries_.back() = or_reject(
      [&](Diagnostics& diagnostics) { return types::derive_entry(module_, entries_.back(), derivative, diagnostics); });
}

void Compilation::batch_last(const types::EntryBatch& batch) {
  entries_.back() = types::batch_entry(module_, entries_.back(), batch);
}

void Compilation::outline_last() { entries_.back() = types::outline_entry(module_, entries_.back()); }

void Compilation::add_all(std::span<const EntryRequest> requests) {
  if (requests.empty()) entries_ = types::default_exports(module_);
  for (const EntryRequest& request : requests) add_entry(request);
}

void Compilation::add_exports(std::span<const EntryRequest> requests) {
  add_all(requests);
  Diagnostics diagnostics;
  if (!types::check_identifiers(program(), entries_, diagnostics)) throw Rejection{std::move(diagnostics)};
}

void Compilation::add_roots(std::span<const EntryRequest> requests) {
  add_all(requests);
  std::map<std::string, std::vector<types::Entry>> overloads;
  for (types::Entry& entry : entries_) {
    const std::string wanted = entry.identifier;
    for (int number = 2;; ++number) {
      std::vector<types::Entry>& sharing = overloads[entry.identifier];
      sharing.push_back(entry);
      if (Diagnostics collision; sharing.size() == 1 || types::check_identifiers(program(), sharing, collision)) break;
      sharing.pop_back();
      entry.identifier = fmt::format("{}_{}", wanted, number);
    }
  }
}

bool Compilation::has_main() { return types::has_main(module_); }

pipeline::Compiled Compilation::to_cpp(pipeline::Artifact artifact, std::string_view name_space,
                                       const pipeline::CompileOptions& options) const {
  const bool is_cuda = options.machine != pipeline::Machine::kCpu;
  if (options.machine == pipeline::Machine::kCuda && options.count_operations)
    throw UserError("a GPU cannot count its operations; use --count-operations with `--backend cuda-sim`");
  pipeline::Compiled compiled = pipeline::compile(sources_, program(), entries_, artifact, name_space, options);
  if (is_cuda && artifact != pipeline::Artifact::kRemarks) print_warnings(sources_, compiled.remarks);
  return compiled;
}

void Compilation::protect_inputs(const std::filesystem::path& output, std::span<const std::string> other_inputs) const {
  std::vector<std::string> inputs(other_inputs.begin(), other_inputs.end());
  for (std::size_t file = 0; file < sources_.size(); ++file) inputs.push_back(sources_.path(FileId(file)));
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, input, missing)) {
      throw UserError(fmt::format("the output `{}` would overwrite the input `{}`", output.string(), input));
    }
  }
}

}  // namespace ksc::driver
