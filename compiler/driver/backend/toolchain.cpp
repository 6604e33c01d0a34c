#include "driver/backend/toolchain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "driver/backend/depfile.h"
#include "driver/backend/gpu.h"
#include "driver/system/process.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

// What -march=native sees. The first processor speaks for all, and reading about the others takes time.
std::string cpu_identity() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string identity;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    for (const char* field : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU "}) {
      if (line.starts_with(field)) identity += line;
    }
  }
  return identity;
}

// The Python package's extra `compiler` puts Zig's Clang beside the package. It takes -fopenmp, but has no runtime for
// it.
std::vector<std::string> default_cxx() {
  const std::string zig = own_executable().parent_path() / "../../ziglang/zig";
  if (!find_program("c++") && find_program(zig)) return {zig, "c++", "-fno-openmp"};
  return {"c++"};
}

bool names_a_gpu(const std::string& command) {
  return command.find(" -arch") != std::string::npos || command.find(" -gencode") != std::string::npos;
}

bool names_a_cpu(const std::string& word) { return word.starts_with("-march=") || word.starts_with("-mcpu="); }
bool names_a_level(const std::string& word) { return word.starts_with("-O"); }

// nvcc passes on the host compiler's flags only when told to.
std::string for_nvcc(const std::string& flag) {
  return flag.starts_with("-Wl,") ? "-Xlinker=" + flag.substr(4) : flag.starts_with("-f") ? "-Xcompiler=" + flag : flag;
}

// nvcc runs its steps through a shell, and quotes their paths only in part.
void refuse_paths_unsafe_for_nvcc(const fs::path& source) {
  if (source.string().find_first_of("$`\"\\,") != std::string::npos)
    throw UserError(
        fmt::format("nvcc cannot work in `{}`; set TMPDIR to a plainer path", source.parent_path().string()));
  if (const std::string headers = runtime_include_dir(); headers.find_first_of("`\"\\,") != std::string::npos)
    throw UserError(fmt::format("nvcc cannot read headers from `{}`; move ksc to a plainer path", headers));
}

bool tells_of_exhaustion(std::string_view log) {
  constexpr std::string_view kSigns[] = {"memory exhausted", "out of memory",           "Killed signal",
                                         "limit exceeded",   "No space left on device", "quota exceeded"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return log.find(sign) != std::string_view::npos; });
}

fs::path log_of(const CxxJob& job) { return job.output.string() + ".log"; }

std::string first_lines(const std::string& log) {
  constexpr int kShown = 40;
  std::istringstream lines(log);
  std::string shown;
  std::string line;
  for (int count = 0; count < kShown && std::getline(lines, line); ++count) shown += '\n' + line;
  return shown;
}

}  // namespace

fs::path runtime_include_dir() {
  const fs::path bin = own_executable().parent_path();
  for (const char* relative : {KSC_INSTALLED_INCLUDE_DIR, KSC_BUILD_TREE_INCLUDE_DIR}) {
    if (fs::is_directory(bin / relative / "ks")) return fs::canonical(bin / relative);
  }
  throw UserError(fmt::format("the runtime headers are missing: expected `{}`",
                              (bin / KSC_INSTALLED_INCLUDE_DIR / "ks").lexically_normal().string()));
}

std::vector<std::string> absolute_headers(std::span<const std::string> headers) {
  std::vector<std::string> paths;
  for (const std::string& header : headers) {
    if (!fs::is_regular_file(header)) throw UserError(fmt::format("cannot find the header `{}`", header));
    paths.push_back(fs::absolute(header));
  }
  return paths;
}

CxxCompiler::CxxCompiler(std::string command)
    : CxxCompiler(command.empty() ? environment("CXX") : command, default_cxx(),
                  "cannot find the C++ compiler `{}`\n"
                  "Install GCC or Clang, by `apt install g++`, `dnf install gcc-c++` or `conda install cxx-compiler`,\n"
                  "or for the Python package by `pip install 'ksc[compiler]'`. CXX names one that is not `c++`.\n"
                  "On the command line, `--backend interp` needs none.") {}

CxxCompiler CxxCompiler::of(const pipeline::CompileOptions& options) {
  const pipeline::Machine machine = options.machine;
  if (machine != pipeline::Machine::kCuda) {
    CxxCompiler compiler;
    if (machine == pipeline::Machine::kCudaSim)
      compiler.command_.push_back("-I" + (runtime_include_dir() / "ks/cuda/sim").string());
    return compiler;
  }
  const std::string architecture = names_a_gpu(environment("NVCC")) ? "" : gpu_architecture(options);
  CxxCompiler nvcc(environment("NVCC"), {"nvcc"},
                   "cannot find the CUDA compiler `{}`, and NVRTC is missing or cannot compile this; set NVCC or "
                   "KSC_CUDA_PATH, or use `--backend cuda-sim`");
  nvcc.command_.insert(nvcc.command_.end(), {"-x", "cu", "--expt-relaxed-constexpr"});
  if (!architecture.empty()) nvcc.command_.push_back("-arch=" + architecture);
  nvcc.is_nvcc_ = true;
  return nvcc;
}

CxxCompiler::CxxCompiler(const std::string& command, std::vector<std::string> by_default, std::string_view if_missing) {
  if (find_program(command)) {  // Its path may hold spaces.
    command_ = {command};
    return;
  }
  std::istringstream words(command);
  command_.assign(std::istream_iterator<std::string>(words), {});
  if (command_.empty()) command_ = std::move(by_default);
  if (!find_program(command_[0])) throw UserError(fmt::format(fmt::runtime(if_missing), command_[0]));
}

std::string CxxCompiler::identity() const {
  std::string identity = cpu_identity();
  for (const std::string& word : command_) {
    identity += fmt::format("\n{} {}", word, file_identity(find_program(word).value_or("")));
  }
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
                               "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    identity += '\n' + environment(variable);
  }
  return identity;
}

bool CxxCompiler::succeeds(const CxxJob& job, std::span<const std::string> more_words) const {
  if (is_nvcc_) refuse_paths_unsafe_for_nvcc(job.source);
  std::vector<std::string> command = command_;
  command.insert(command.end(), {"-std=c++20", "-fno-math-errno", "-I", runtime_include_dir()});
  if (!is_nvcc_ && std::ranges::none_of(command_, names_a_cpu)) command.emplace_back("-march=native");
  const bool has_level = std::ranges::any_of(command_, names_a_level);
  std::ranges::copy_if(job.flags, std::back_inserter(command),
                       [&](const std::string& flag) { return !(has_level && names_a_level(flag)); });
  if (is_nvcc_) std::ranges::transform(command, command.begin(), for_nvcc);
  command.insert(command.end(), more_words.begin(), more_words.end());
  command.insert(command.end(), {fs::absolute(job.source), "-o", job.output});
  command.insert(command.end(), job.libraries.begin(), job.libraries.end());
  return run_process(command, log_of(job));
}

void CxxCompiler::explain_failure(const CxxJob& job) const {
  const std::string report = first_lines(read_file(log_of(job)));
  if (tells_of_exhaustion(report)) throw UserError("the C++ compiler ran out of memory, time or disk space:" + report);
  const CxxJob trivial{job.output.string() + ".cpp", job.output, job.flags};
  write_file(trivial.source,
             "#include <span>\n#include <ks/error.h>\nint main() { return std::span<int>().size(); }\n");
  if (!succeeds(trivial)) {
    throw UserError(fmt::format("`{}` cannot build C++20 programs for ksc:{}", fmt::join(command_, " "),
                                first_lines(read_file(log_of(trivial)))));
  }
  if (job.includes_user_code) throw UserError("the program does not compile with the included headers:" + report);
  throw InternalError("the generated C++ does not compile:" + report);
}

std::vector<std::string> CxxCompiler::compile(const CxxJob& job) const {
  const std::string depfile = job.output.string() + ".d";
  if (!succeeds(job, {{"-MMD", "-MT", "output", "-MF", depfile}})) explain_failure(job);
  std::vector<std::string> headers = parse_depfile(read_file(depfile));
  std::erase(headers, fs::absolute(job.source));
  return headers;
}

void CxxCompiler::link(const CxxJob& job) const {
  if (!succeeds(job)) explain_failure(job);
}

bool CxxCompiler::has_openmp() const {
  if (std::ranges::count(command_, "-fno-openmp") > 0) return false;
  const ScratchFolder scratch;
  const CxxJob probe{.source = scratch / "probe.cpp", .output = scratch / "probe", .flags = {"-fopenmp"}};
  write_file(probe.source, "int main() {\n#pragma omp parallel\n{}\n}\n");
  return succeeds(probe);
}

}  // namespace ksc::driver
