// From source files to a checked program.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/imports.h"
#include "syntax/load.h"
#include "types/program.h"

namespace ksc::types {

struct Environment;

// A checked program with the names of its functions. Making an entry (types/entry.h) adds functions to the program;
// references into it stay valid.
class Module {
 public:
  explicit Module(std::unique_ptr<Environment> environment);
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  const Program& program() const;
  Environment& environment() { return *environment_; }
  const Environment& environment() const { return *environment_; }

 private:
  std::unique_ptr<Environment> environment_;
};

// Checks the files, their imports and the prelude as one program, and adds the text of each to `sources`.
// Gives nothing exactly when it adds to `diagnostics`. `has_headers` says whether C++ may give an `edef` its body.
std::optional<Module> check_files(std::span<const std::string> paths, Sources& sources, Diagnostics& diagnostics,
                                  bool has_headers = false);

// The same for one file that is already in memory.
std::optional<Module> check_text(std::string text, Sources& sources, Diagnostics& diagnostics,
                                 std::string path = "input.ks", syntax::Imports* imports = nullptr,
                                 bool has_headers = false);

// The part of those that follows `syntax::load`.
std::optional<Module> check_loaded(std::shared_ptr<const std::vector<syntax::File>> files, Diagnostics& diagnostics,
                                   bool has_headers = false);

// The same for an editor: the environment has annotations, and is given despite errors. Its program must then not run.
Module check_drafts(std::vector<syntax::File> files, Diagnostics& diagnostics);

}  // namespace ksc::types
