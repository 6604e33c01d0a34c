// Eight threads make a million calls, and pass their results to each other.
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "expect.h"
#include "library.h"

namespace {

constexpr int kThreads = 8;
constexpr int kCallsInRound = 5;
constexpr int kRounds = 1'000'000 / kThreads / kCallsInRound;

std::atomic<int> allocations = 0;
std::mutex mailbox_lock;
ks::Tensor<float, 1> mailbox;

void work(const std::vector<float>& v, const ks::Ragged<float>& rows, float slope) {
  std::vector<float> out(v.size());
  for (int round = 0; round < kRounds; ++round) {
    ks::Tensor<float, 1> gradient = library::rev_decayed(v, 1);
    library::scaled(2, gradient, ks::out(out));
    EXPECT(out[0] == 2 * slope && library::doubled(rows)[1][1] == 6 && library::scaled(3, v)[1] == 6);
    try {
      EXPECT(std::get<0>(library::pick({v, round % 1000 == 0 ? -1 : 2}, "")) == 3);
    } catch (const ks::Error&) {
      EXPECT(round % 1000 == 0);
    }
    const std::lock_guard guard(mailbox_lock);
    std::swap(mailbox, gradient);
  }
}

}  // namespace

// The runtime takes all its memory through this form. Clang's ThreadSanitizer defines it too, so the linker wraps it.
void* counting_new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t&) __asm__("__wrap__ZnwmSt11align_val_tRKSt9nothrow_t");
void* counting_new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) {
  ++allocations;
  return ::operator new(bytes, alignment);
}

int main() {
  const std::vector<float> v = {1, 2, 3};
  const ks::Ragged<float> rows = std::vector<std::vector<float>>{{1}, {2, 3}};
  const float slope = library::rev_decayed(v, 1)[0];
  const int for_one_call = allocations;
  {
    std::vector<std::jthread> threads;
    for (int k = 0; k < kThreads; ++k) threads.emplace_back([&] { work(v, rows, slope); });
  }
  EXPECT(for_one_call > 0 && allocations < 4 * kThreads * for_one_call);
}
