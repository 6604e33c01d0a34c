// Tells a user at a terminal that a long compile is under way.
#pragma once

#include <atomic>
#include <future>
#include <string_view>

namespace ksc::driver {

// After two seconds it shows one line, which it keeps up to date and erases at the end of its scope.
class Progress {
 public:
  // It shows nothing unless the descriptor is a terminal's.
  Progress(int descriptor, std::string_view source);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Any thread may count the runs of the compiler, where there are several.
  std::atomic<int> planned = 0;
  std::atomic<int> finished = 0;

 private:
  void show(int descriptor, std::ptrdiff_t lines, const std::future<void>& end) const;

  std::promise<void> end_;
  std::future<void> shown_;
};

}  // namespace ksc::driver
