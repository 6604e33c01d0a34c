// Work that runs beside this process, and can be stopped at any moment.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace ksc::driver {

// Appends what has arrived at a descriptor, and waits if nothing has. False at its end.
bool read_some(int descriptor, std::string& bytes);

// It runs in a copy of this process, at a low priority, so it sees the data as they were and can change none.
// Needs: no other thread is at work.
class BackgroundJob {
 public:
  explicit BackgroundJob(const std::function<std::string()>& work);
  ~BackgroundJob();
  BackgroundJob(const BackgroundJob&) = delete;
  BackgroundJob& operator=(const BackgroundJob&) = delete;

  // It is ready to read once `collect` would not wait.
  int descriptor() const { return pipe_; }
  // The result, once all of it has come. It is empty or cut short if the work has failed.
  std::optional<std::string> collect();

 private:
  pid_t child_;
  int pipe_;
  std::string result_;
};

}  // namespace ksc::driver
