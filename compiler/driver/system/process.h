// This process's surroundings, and the programs that it starts.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace ksc::driver {

// Empty if the variable is not set.
std::string environment(const char* name);

// The file that this process was started from, with links resolved.
std::filesystem::path own_executable();

// The program that `name` stands for on a command line.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Runs a program, without a shell, and returns whether it succeeded. With a `log`, all that it prints goes there.
bool run_process(std::span<const std::string> command, const std::filesystem::path& log = {});

// How many of this process's children can run at once, up to kMostChildren.
int usable_cores();

// Calls `work` for each number below `count`, that many at a time. None starts after one has thrown.
void run_on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work);

// Discards standard output for the length of a scope, whoever writes it.
class SilencedOutput {
 public:
  SilencedOutput();
  ~SilencedOutput();
  SilencedOutput(const SilencedOutput&) = delete;
  SilencedOutput& operator=(const SilencedOutput&) = delete;

 private:
  int saved_;
};

}  // namespace ksc::driver
