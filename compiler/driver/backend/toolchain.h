// The user's C++ compiler, and the runtime headers that generated code needs.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "pipeline/pipeline.h"

namespace ksc::driver {

// Found from the executable's own place, so that an installation can be moved.
std::filesystem::path runtime_include_dir();

// Generated code compiles in a folder of its own, so it must name the user's headers by their full paths.
std::vector<std::string> absolute_headers(std::span<const std::string> headers);

struct CxxJob {
  std::filesystem::path source;
  std::filesystem::path output;  // In a scratch folder: the compiler's log and depfile go beside it.
  std::vector<std::string> flags;
  std::vector<std::string> libraries{};  // They go after the source.
  bool includes_user_code = false;       // If not, code that fails to compile is a bug of ours.
};

class CxxCompiler {
 public:
  // `command` is a program, perhaps followed by words of its own: `ccache g++ -g`. Empty means $CXX, else `c++`.
  explicit CxxCompiler(std::string command = {});
  // For a GPU it is $NVCC, else `nvcc`, and for the simulator it finds the stand-in for the CUDA runtime.
  static CxxCompiler of(const pipeline::CompileOptions& options);

  // Changes with whatever else shapes the machine code: the compiler, its search paths, the CPU. Starts no process.
  std::string identity() const;

  // Compiles for this CPU unless the command names one, and returns the headers that were read but the system's.
  std::vector<std::string> compile(const CxxJob& job) const;
  // The same for a job whose source and libraries are objects.
  void link(const CxxJob& job) const;
  // Whether it can build with -fopenmp.
  bool has_openmp() const;

 private:
  CxxCompiler(const std::string& command, std::vector<std::string> by_default, std::string_view if_missing);

  bool succeeds(const CxxJob& job, std::span<const std::string> more_words = {}) const;
  [[noreturn]] void explain_failure(const CxxJob& job) const;

  std::vector<std::string> command_;
  bool is_nvcc_ = false;
};

}  // namespace ksc::driver
