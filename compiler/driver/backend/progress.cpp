#include "driver/backend/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "driver/system/process.h"

namespace ksc::driver {

Progress::Progress(int descriptor, std::string_view source) {
  if (isatty(descriptor) == 0 || environment("TERM") == "dumb") return;
  shown_ = std::async(std::launch::async, &Progress::show, this, descriptor, std::ranges::count(source, '\n'),
                      end_.get_future());
}

Progress::~Progress() { end_.set_value(); }

void Progress::show(int descriptor, std::ptrdiff_t lines, const std::future<void>& end) const {
  constexpr int kSilentSeconds = 2;
  const auto replace_line = [&](const std::string& text) { dprintf(descriptor, "\r\033[K%s", text.c_str()); };
  int seconds = 0;
  while (end.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
    if (++seconds < kSilentSeconds) continue;
    const std::string parts = planned > 1 ? fmt::format(", {} of {} parts done", finished.load(), planned.load()) : "";
    replace_line(fmt::format("ksc: compiling {} lines of C++: {} s{}", lines, seconds, parts));
  }
  if (seconds >= kSilentSeconds) replace_line("");
}

}  // namespace ksc::driver
