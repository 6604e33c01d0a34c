#include "driver/timing/sampler.h"

#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

namespace ksc::driver {
namespace {

// An odd step does not keep time with the kernel's tick.
constexpr double kShortestStep = 197e-6;
constexpr std::size_t kMostSamples = 20'000;
constexpr int kDepth = 32;
// The handler's own, and that of the return from the signal.
constexpr int kHandlerFrames = 2;

struct Sample {
  std::array<void*, kDepth> frames;
  int depth;
};

std::vector<Sample> samples;
std::atomic<std::size_t> taken = 0;

void take_sample(int) {
  if (taken == samples.size()) return;
  const int saved = errno;
  Sample& sample = samples[taken++];
  sample.depth = backtrace(sample.frames.data(), kDepth);
  errno = saved;
}

class Timer {
 public:
  explicit Timer(double step) {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a timer for the profile");
    std::signal(SIGPROF, take_sample);
    const timespec period{0, static_cast<long>(1e9 * step)};
    const itimerspec schedule{period, period};
    timer_settime(timer_, 0, &schedule, nullptr);
  }
  ~Timer() {
    timer_delete(timer_);
    std::signal(SIGPROF, SIG_IGN);
  }
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

 private:
  timer_t timer_{};
};

}  // namespace

std::vector<CallStack> sample_stacks(double seconds, const std::function<void()>& work) {
  samples.resize(kMostSamples);
  take_sample(0);  // The first backtrace loads a library, which a handler must not.
  taken = 0;
  {
    // The work may take longer than it says, so half of the samples are to spare.
    const Timer timer(std::clamp(2 * seconds / kMostSamples, kShortestStep, 0.5));
    work();
  }
  std::vector<CallStack> stacks(taken);
  for (std::size_t k = 0; k < stacks.size(); ++k) {
    // A return address is just past its call, and an interrupt waits for the slow instruction to end.
    for (int frame = kHandlerFrames; frame < samples[k].depth; ++frame)
      stacks[k].push_back(reinterpret_cast<std::uintptr_t>(samples[k].frames[frame]) - 1);
  }
  return stacks;
}

}  // namespace ksc::driver
