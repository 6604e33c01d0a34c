#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "codegen/c_interface.h"
#include "driver/backend/depfile.h"
#include "driver/backend/shared_library.h"
#include "driver/backend/toolchain.h"
#include "driver/commands/commands.h"
#include "support/cpp_identifier.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

// An identifier, or several joined by `::`.
bool is_namespace(std::string_view name) {
  const std::size_t separator = name.find("::");
  const std::string_view first = name.substr(0, separator);
  if (first.empty() || cpp_identifier(first) != first) return false;
  return separator == std::string_view::npos || is_namespace(name.substr(separator + 2));
}

// The prelude is not a file.
std::vector<std::string> files_among(const Sources& sources) {
  std::vector<std::string> paths;
  for (std::size_t file = 0; file < sources.size(); ++file) {
    if (std::filesystem::exists(sources.path(FileId(file)))) paths.push_back(sources.path(FileId(file)));
  }
  return paths;
}

std::filesystem::path c_header_of(const std::filesystem::path& library) {
  return library.parent_path() / (library.stem().string() + "_c.h");
}

// Results and threads' arenas are freed by the library's code, so it must stay loaded.
std::vector<std::string> library_flags(const std::string& file_name, pipeline::Machine machine) {
  std::vector<std::string> flags = {"-fvisibility=hidden", "-Xlinker", "-znodelete"};
  // nvcc hands the linker's words to a shell as they are.
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  if (machine != pipeline::Machine::kCuda || std::ranges::all_of(file_name, is_plain))
    flags.insert(flags.end(), {"-Xlinker", "-soname=" + file_name});
  return flags;
}

void write_library(const Compilation& compilation, const std::filesystem::path& output, const std::string& name_space,
                   pipeline::CompileOptions options) {
  const std::filesystem::path header = c_header_of(output);
  compilation.protect_inputs(header, options.includes);
  options.includes = absolute_headers(options.includes);
  const codegen::CInterface interface =
      codegen::emit_c_interface(compilation.program(), compilation.entries(), name_space,
                                {options.float_bits, options.machine != pipeline::Machine::kCpu});
  const auto generate = [&] {
    pipeline::Compiled compiled = compilation.to_cpp(pipeline::Artifact::kHeader, codegen::kCppBehindC, options);
    compiled.cpp += interface.definitions;
    return compiled;
  };
  const std::vector<std::string> flags = library_flags(output.filename(), options.machine);
  with_shared_library(compilation, options, {generate, flags}, [&](const std::filesystem::path& library) {
    write_file(output, read_file(library), Access::kExecutable);
  });
  write_file(header, interface.header);
}

}  // namespace

void execute(const Build& command, Sources& sources) {
  const std::filesystem::path output = command.output;
  if (!command.name_space.empty() && !is_namespace(command.name_space)) {
    throw UsageError(fmt::format("`{}` cannot name a C++ namespace", command.name_space));
  }
  if (output.extension() != ".so" && is_global_name(command.name_space))
    throw UsageError(fmt::format("C++ has taken the name `{}`, so it cannot name a namespace", command.name_space));
  Compilation compilation(command.files, sources, command.options.includes);
  compilation.protect_inputs(output, command.options.includes);
  const bool is_library = output.extension() == ".so";
  const bool is_cuda = output.extension() == ".cuh";
  if (output.extension() != ".h" && output.extension() != ".hpp" && !is_cuda && !is_library) {
    throw UsageError(
        fmt::format("`{}` is not supported: `build` writes a C++ header, named .h or .hpp, a CUDA header, named .cuh, "
                    "or a library, named .so",
                    command.output));
  }
  if (command.options.machine != pipeline::Machine::kCpu && !is_library && !is_cuda) {
    throw UsageError(fmt::format("`{}` is for the CPU; a CUDA header is named .cuh", command.output));
  }
  compilation.add_exports(command.exports);
  const std::string name_space = command.name_space.empty() ? default_namespace(output) : command.name_space;
  if (!command.depfile.empty()) compilation.protect_inputs(command.depfile, command.options.includes);
  refuse_shared_outputs({output, command.depfile, is_library ? c_header_of(output) : ""});
  std::vector<std::string> inputs = files_among(sources);
  if (is_library) inputs.insert(inputs.end(), command.options.includes.begin(), command.options.includes.end());
  const std::string rule = command.depfile.empty() ? "" : format_depfile(command.output, inputs);
  if (is_library) {
    write_library(compilation, output, name_space, command.options);
  } else {
    pipeline::CompileOptions options = command.options;
    options.machine = is_cuda ? pipeline::Machine::kCuda : pipeline::Machine::kCpu;
    write_file(output, compilation.to_cpp(pipeline::Artifact::kHeader, name_space, options).cpp);
  }
  if (!command.depfile.empty()) write_file(command.depfile, rule);
}

std::string default_namespace(const std::filesystem::path& output) {
  const std::string stem = cpp_identifier(output.stem().string());
  // A library's stem only starts the names of its C functions.
  return output.extension() != ".so" && is_global_name(stem) ? stem + '_' : stem;
}

}  // namespace ksc::driver
