#include "driver/system/background.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace ksc::driver {
namespace {

[[noreturn]] void work_and_exit(const std::function<std::string()>& work, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, PRIO_MAX);
  dup2(output, STDOUT_FILENO);
  try {
    fmt::print("{}", work());
  } catch (const std::exception& error) {
    fmt::print(stderr, "ksc: error: {}\n", error.what());
  }
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

bool read_some(int descriptor, std::string& bytes) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(descriptor, block.data(), block.size());
  if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

BackgroundJob::BackgroundJob(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  child_ = fork();
  const int cause = errno;
  if (child_ == 0) work_and_exit(work, ends[1]);
  close(ends[1]);
  pipe_ = ends[0];
  if (child_ > 0) return;
  close(pipe_);
  throw std::system_error(cause, std::generic_category(), "cannot start a process");
}

BackgroundJob::~BackgroundJob() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(pipe_);
}

std::optional<std::string> BackgroundJob::collect() {
  if (read_some(pipe_, result_)) return std::nullopt;
  return std::move(result_);
}

}  // namespace ksc::driver
