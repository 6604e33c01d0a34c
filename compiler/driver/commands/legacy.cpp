#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "driver/backend/progress.h"
#include "driver/backend/toolchain.h"
#include "driver/commands/commands.h"
#include "driver/system/process.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

void write_executable(const Legacy& command, const pipeline::Compiled& compiled) {
  const ScratchFolder scratch;
  const CxxCompiler compiler(command.cxx);
  CxxJob job{
      .source = scratch / "program.cpp",
      .output = scratch / "program",
      // The C++ names its headers as the user did: from here, or from beside the C++ file.
      .flags = {"-O3", "-pthread", "-I", fs::absolute(command.cpp_output).parent_path(), "-I", fs::current_path()},
      .includes_user_code = !command.options.includes.empty()};
  if (compiled.uses_threads && compiler.has_openmp()) job.flags.emplace_back("-fopenmp");
  write_file(job.source, compiled.cpp);
  fmt::print("ksc: Compiling {}\n", command.executable);
  const Progress progress(STDERR_FILENO, compiled.cpp);
  compiler.compile(job);
  write_file(command.executable, read_file(job.output), Access::kExecutable);
}

void compile_and_run(const Legacy& command, const pipeline::Compiled& compiled) {
  write_executable(command, compiled);
  fmt::print("ksc: Running {}\n", command.executable);
  const std::string program = fs::absolute(command.executable);
  if (!run_process({&program, 1})) throw UserError(fmt::format("`{}` failed", command.executable));
}

}  // namespace

void execute(const Legacy& command, Sources& sources) {
  Compilation compilation(command.files, sources, command.options.includes);
  for (const std::string& output : {command.ir_output, command.cpp_output, command.executable}) {
    compilation.protect_inputs(output, command.options.includes);
  }
  refuse_shared_outputs({command.ir_output, command.cpp_output, command.executable});
  std::vector<EntryRequest> roots;
  for (const std::string& name : command.used) roots.push_back({name});
  compilation.add_roots(roots);
  const bool runs = !command.executable.empty();
  const bool lists_main = std::ranges::count(compilation.entries(), "main", &types::Entry::name) > 0;
  if (!lists_main && (runs || (roots.empty() && compilation.has_main()))) compilation.add_main();

  const pipeline::Compiled compiled =
      compilation.to_cpp(pipeline::Artifact::kProgram, default_namespace(command.cpp_output), command.options);
  if (!command.ir_output.empty()) {
    fmt::print("ksc: Writing {}\n", command.ir_output);
    write_file(command.ir_output, compiled.ir);
  }
  fmt::print("ksc: Writing {}\n", command.cpp_output);
  write_file(command.cpp_output, compiled.cpp);
  if (runs) compile_and_run(command, compiled);
}

}  // namespace ksc::driver
