// Answers runtime/python/ksc/_compiler.py with one JSON object.
#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "codegen/c_signature.h"
#include "codegen/context.h"
#include "codegen/result_sizes.h"
#include "driver/backend/shared_library.h"
#include "driver/backend/toolchain.h"
#include "driver/binding/formulas.h"
#include "driver/binding/signature.h"
#include "driver/binding/snapshot.h"
#include "driver/binding/split.h"
#include "driver/binding/steps.h"
#include "driver/commands/commands.h"
#include "driver/report.h"
#include "driver/system/process.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

using nlohmann::json;

pipeline::Compiled compile_whole(const Compilation& compilation, bool is_dense,
                                 const pipeline::CompileOptions& options) {
  // The one body of a dense entry is optimised, which a search for NaNs does not allow.
  if (!is_dense || options.debug_nans) return compilation.to_cpp(pipeline::Artifact::kBinding, "", options);
  const types::Program& program = compilation.program();
  const types::Entry& entry = compilation.entries().back();
  const std::vector<ir::Type> params = stored_params(codegen::c_signature(program[entry.function], entry));
  pipeline::Compiled compiled =
      pipeline::compile(pipeline::optimize_entry(program, entry, params, options), compilation.sources(), program,
                        {&entry, 1}, pipeline::Artifact::kBinding, "", options);
  if (options.machine != pipeline::Machine::kCpu) print_warnings(compilation.sources(), compiled.remarks);
  return compiled;
}

void write_library(const Bind& command, const Compilation& compilation) {
  pipeline::CompileOptions options = command.options;
  options.includes = absolute_headers(options.includes);
  const bool is_cuda = options.machine != pipeline::Machine::kCpu;
  options.storage.gives_cells = is_cuda;
  options.cores = usable_cores();
  const auto generate = [&] {
    if (command.split.empty()) return compile_whole(compilation, command.is_dense, options);
    Split split(compilation, json::parse(command.split), options);
    pipeline::Compiled compiled = split.compile();
    if (is_cuda) print_warnings(compilation.sources(), compiled.remarks);
    return compiled;
  };
  LibraryRecipe recipe{generate,
                       {"-fvisibility=hidden"},
                       fmt::format("binding {} {} {}", codegen::join(command.steps), command.split, command.is_dense),
                       command.terminal};
  // Its warnings are due even if the library is in the cache.
  if (is_cuda) recipe.generate = [compiled = generate()] { return compiled; };
  with_shared_library(compilation, options, recipe, [&](const std::filesystem::path& library) {
    write_file(command.library, read_file(library), Access::kPrivate);
  });
}

// For rectangular arguments.
json describe_result_sizes(const Bind& command, const Compilation& compilation) {
  const types::Entry& entry = compilation.entries().back();
  const codegen::CSignature signature = codegen::c_signature(compilation.program()[entry.function], entry);
  ir::Module module = pipeline::optimize_entry(compilation.program(), entry, stored_params(signature), command.options);
  pipeline::differentiate(module, command.options);
  return FormulaWriter(signature).write_results(codegen::result_size_formulas(module, module.entries.front().fast));
}

json describe_split(const Bind& command, const Compilation& compilation) {
  const json request = json::parse(command.split);
  Split split(compilation, request, command.options);
  return request.contains("kept") ? split.find_read() : split.describe();
}

}  // namespace

void execute(const Bind& command, Sources& sources) {
  if (command.options.storage.elements != ir::Scalar::kFloat && command.options.float_bits != 32)
    throw UsageError("--elements needs --float=32");
  std::ostringstream input;
  input << std::cin.rdbuf();
  std::string text = std::move(input).str();
  syntax::Imports imports;
  if (command.reads_snapshot) text = open_snapshot(command.path, json::parse(text), imports);
  Compilation compilation(command.path, std::move(text), imports, sources, command.options.includes);
  const bool is_named = !command.function.name.empty();
  compilation.add_all({&command.function, is_named ? 1U : 0U});
  for (const std::string& step : command.steps) {
    if (!is_named) throw UsageError("--then needs --name");
    take_step(compilation, step);
  }

  json reply = {{"functions", json::array()}};
  for (const types::Entry& entry : compilation.entries()) {
    try {
      reply["functions"].push_back(describe_entry(compilation.program()[entry.function], entry));
    } catch (const UserError&) {
      if (is_named) throw;  // Otherwise the error waits until the function is asked for.
    }
  }
  if (!command.reads_snapshot) reply["snapshot"] = take_snapshot(command.path, imports, sources);
  if (!command.library.empty()) write_library(command, compilation);
  if (command.library.empty() && !command.split.empty()) reply["split"] = describe_split(command, compilation);
  if (command.wants_sizes) reply["sizes"] = describe_result_sizes(command, compilation);
  if (command.wants_report) reply["report"] = explain(compilation, command.options);
  fmt::print("{}\n", reply.dump());
}

}  // namespace ksc::driver
