#include "driver/system/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <sstream>
#include <vector>

#include "support/error.h"
#include "support/signals.h"

namespace ksc::driver {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path own_executable() { return fs::read_symlink("/proc/self/exe"); }

std::optional<fs::path> find_program(const std::string& name) {
  const auto is_program = [](const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional<fs::path>(name) : std::nullopt;
  const std::string search_path = environment("PATH");
  std::istringstream folders(search_path.empty() ? "/bin:/usr/bin" : search_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path candidate = fs::path(folder) / name; is_program(candidate)) return candidate;
  }
  return std::nullopt;
}

bool run_process(std::span<const std::string> command, const fs::path& log) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&redirections, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&redirections, STDOUT_FILENO, STDERR_FILENO);
  }
  std::fflush(stdout);
  pid_t child = 0;
  const int cause = posix_spawnp(&child, arguments[0], &redirections, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  if (cause != 0) throw UserError(fmt::format("cannot run `{}`: {}", command[0], std::strerror(cause)));

  int status = 0;
  const RunningChild running(child);
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw UserError(fmt::format("lost track of `{}`: {}", command[0], std::strerror(errno)));
  }
  if (WIFSIGNALED(status)) {
    throw UserError(fmt::format("`{}` was stopped by a signal: {}", command[0], strsignal(WTERMSIG(status))));
  }
  return WEXITSTATUS(status) == 0;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), kMostChildren) : kMostChildren;
}

void run_on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t number = next++; number < count; number = next++) work(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others(std::clamp<std::size_t>(count, 1, static_cast<std::size_t>(usable_cores())) -
                                        1);
  // One that can have no thread finds nothing left to do.
  for (std::future<void>& other : others) other = std::async(std::launch::async | std::launch::deferred, take_turns);
  take_turns();
  for (std::future<void>& other : others) other.get();
}

SilencedOutput::SilencedOutput() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  std::fflush(stdout);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  close(nowhere);
}

SilencedOutput::~SilencedOutput() {
  std::fflush(stdout);
  dup2(saved_, STDOUT_FILENO);
  close(saved_);
}

}  // namespace ksc::driver
