#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/pipeline.h"
#include "support/diagnostics.h"
#include "support/source.h"
#include "types/check.h"
#include "types/entry_batch.h"
#include "types/entry_derivative.h"

namespace ksc::driver {

// Thrown to stop a command with errors that carry notes and help, or with several.
struct Rejection {
  Diagnostics diagnostics;
};

struct EntryRequest {
  std::string name;  // As the user typed it.
  std::vector<std::string> wrt;
};

// A checked program and the entries that a command has asked of it. Whatever fails throws a Rejection.
class Compilation {
 public:
  Compilation(std::span<const std::string> files, Sources& sources, std::span<const std::string> headers = {});
  Compilation(std::string path, std::string text, syntax::Imports& imports, Sources& sources,
              std::span<const std::string> headers);

  // Each gives the index of the new entry.
  std::size_t add_entry(const EntryRequest& request);
  // A function that is about to be differentiated, so `wrt` may be meant for its derivatives alone.
  std::size_t add_primal(const EntryRequest& request);
  std::size_t add_derivative(std::string_view derivation, const EntryRequest& of);
  std::size_t add_main();
  // Each replaces the last entry by a function of it, which `requests` does not show.
  void derive_last(const types::EntryDerivative& derivative);
  void batch_last(const types::EntryBatch& batch);
  void outline_last();

  // The requested entries or, if there are none, all that the files define, for one C++ namespace.
  void add_exports(std::span<const EntryRequest> requests);
  // The same, but entries that would collide in C++ are numbered instead of refused.
  void add_roots(std::span<const EntryRequest> requests);
  // The same, whatever their names.
  void add_all(std::span<const EntryRequest> requests);
  bool has_main();

  const Sources& sources() const { return sources_; }
  const types::Program& program() const { return module_.program(); }
  std::span<const types::Entry> entries() const { return entries_; }
  const types::Function& function(std::size_t entry) const { return program()[entries_[entry].function]; }
  // With the sources, these determine the entries.
  std::span<const EntryRequest> requests() const { return requests_; }

  pipeline::Compiled to_cpp(pipeline::Artifact artifact, std::string_view name_space,
                            const pipeline::CompileOptions& options) const;

  // Refuses an output that is a source file, an imported one, or one of `other_inputs`.
  void protect_inputs(const std::filesystem::path& output, std::span<const std::string> other_inputs) const;

 private:
  const Sources& sources_;
  types::Module module_;
  std::vector<types::Entry> entries_;
  std::vector<EntryRequest> requests_;
};

}  // namespace ksc::driver
