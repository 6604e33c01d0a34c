// Switches between stacks, and tells AddressSanitizer if the program has it.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace ks::cuda::sim {

// These are null in a program without the sanitizer.
namespace asan {
[[gnu::weak]] void start_switch(void** fake_stack, const void* stack,
                                std::size_t bytes) __asm__("__sanitizer_start_switch_fiber");
[[gnu::weak]] void finish_switch(void* fake_stack, const void** stack_left,
                                 std::size_t* bytes) __asm__("__sanitizer_finish_switch_fiber");
[[gnu::weak]] void* fake_stack() __asm__("__asan_get_current_fake_stack");
[[gnu::weak]] void* find_frame(void* fake_stack, const void* address, void** begin,
                               void** end) __asm__("__asan_addr_is_in_fake_stack");
}  // namespace asan

// A place where the thread can resume.
class Context {
 public:
  // The first switch to this context will call `start`, which must not return.
  void prepare(char* stack, std::size_t bytes, void (*start)()) {
    stack_ = stack;
    bytes_ = bytes;
    start_ = start;
    getcontext(&registers_);
    registers_.uc_stack = {};
    registers_.uc_stack.ss_sp = stack;
    registers_.uc_stack.ss_size = bytes;
    makecontext(&registers_, begin, 0);
  }

  // From this context, which is running.
  void switch_to(Context& next) {
    leaving_ = this;
    entering_ = &next;
    if (asan::start_switch != nullptr) return switch_under_sanitizer();
    swapcontext(&registers_, &next.registers_);
  }

  // For the context that is running. The sanitizer keeps some variables on a stack of its own.
  bool is_on_stack(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(stack_) < bytes_ ||
           (asan::fake_stack != nullptr && asan::find_frame(asan::fake_stack(), address, nullptr, nullptr) != nullptr);
  }

 private:
  static void begin() {
    if (asan::finish_switch != nullptr) arrive();
    entering_->start_();
  }

  static void arrive() { asan::finish_switch(entering_->fake_stack_, &leaving_->stack_, &leaving_->bytes_); }

  // The sanitizer's `swapcontext` prints a warning, and forgets what it knew of the stack.
  void switch_under_sanitizer() {
    getcontext(&registers_);
    if (entering_ == this) return arrive();
    asan::start_switch(&fake_stack_, entering_->stack_, entering_->bytes_);
    setcontext(&entering_->registers_);
  }

  static inline Context* leaving_ = nullptr;
  static inline Context* entering_ = nullptr;
  ucontext_t registers_{};
  const void* stack_ = nullptr;
  std::size_t bytes_ = 0;
  void (*start_)() = nullptr;
  void* fake_stack_ = nullptr;
};

}  // namespace ks::cuda::sim
