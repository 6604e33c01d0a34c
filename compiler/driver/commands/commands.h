// What ksc can be asked to do. A command adds the files that it reads to `sources`, and fails by throwing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "data/random_values.h"
#include "driver/backend/executable.h"
#include "driver/compilation.h"
#include "pipeline/pipeline.h"
#include "support/source.h"

namespace ksc::driver {

// The command line itself is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Help, the version or a path.
struct Print {
  std::string text;
};

struct Check {
  std::vector<std::string> files;
};

struct Run {
  std::vector<std::string> files;
  RunOptions options;
};

// FILE NAME [ARG...]
struct Target {
  std::string file;
  EntryRequest function;
  std::vector<std::string> arguments;
  RunOptions options;
};

struct Call {
  Target target;
  std::string output;  // If empty, JSON on standard output.
};

struct Build {
  std::vector<std::string> files;
  std::string output;
  std::vector<EntryRequest> exports;
  std::string name_space;
  std::string depfile;
  pipeline::CompileOptions options;
};

std::string default_namespace(const std::filesystem::path& output);

struct Gradcheck {
  Target target;
  data::AxisSizes sizes;
  std::uint64_t seed = 0;
};

struct Bench {
  Target target;
  std::vector<data::AxisSizes> rows;
  double seconds = 0.25;  // For each timing.
  std::string plot;
};

struct Explain {
  std::string file;
  EntryRequest function;
  pipeline::CompileOptions options;
};

// What it prints for the last entry.
std::string explain(const Compilation& compilation, const pipeline::CompileOptions& options);

struct Format {
  std::vector<std::string> paths;  // Of files or folders, or `-` for standard input.
  bool only_checks = false;
};

struct LanguageServer {};

// The original Knossos's command line.
struct Legacy {
  std::vector<std::string> files;
  std::vector<std::string> used;  // If empty, every definition.
  std::string ir_output;
  std::string cpp_output;
  std::string executable;  // If empty, nothing is compiled or run.
  std::string cxx;
  pipeline::CompileOptions options;
};

// What the Python package asks of ksc. It is private, and changes with the package.
struct Bind {
  std::string path;       // Of the program, whose text is on standard input.
  EntryRequest function;  // If it has no name, each `def` and `gdef`.
  // What is made of the function, in turn. Each is a word and up to two lists, between colons:
  //   fwd, rev  A digit for each flag of an EntryDerivative.
  //   map       The numbers of an EntryBatch, between commas, for the leaves that Python passes and is given.
  //   outline   None.
  std::vector<std::string> steps;
  std::string split;      // A request about the function's two passes, as binding/split.h describes.
  std::string library;    // Where to write the compiled function, if anywhere.
  int terminal = -1;      // The descriptor for showing progress, since standard error is the reply's.
  bool is_dense = false;  // The library will be given no ragged tensor.
  bool wants_sizes = false;
  bool wants_report = false;    // That of `explain`.
  bool reads_snapshot = false;  // Standard input holds the `snapshot` of an earlier reply instead, and no file is read.
  pipeline::CompileOptions options;
};

void execute(const Print& command, Sources& sources);
void execute(const Check& command, Sources& sources);
void execute(const Run& command, Sources& sources);
void execute(const Call& command, Sources& sources);
void execute(const Build& command, Sources& sources);
void execute(const Gradcheck& command, Sources& sources);
void execute(const Bench& command, Sources& sources);
void execute(const Explain& command, Sources& sources);
void execute(const Format& command, Sources& sources);
void execute(const LanguageServer& command, Sources& sources);
void execute(const Legacy& command, Sources& sources);
void execute(const Bind& command, Sources& sources);

}  // namespace ksc::driver
