// Loops and derivatives call back into the program. As coroutines they do so without the C++ stack, so recursion
// through them is as cheap as any other, and an error does not unwind millions of frames.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>
#include <variant>

#include "interp/datum.h"
#include "types/program.h"

namespace ksc::interp {

using Callee = std::variant<Closure, types::FunctionId>;

class Routine {
 public:
  struct promise_type {
    Callee callee;
    Datum message;  // An argument on its way out, a result on its way in, and at last the routine's own result.
    std::exception_ptr error;

    Routine get_return_object() { return Routine(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(Datum result) { message = std::move(result); }
    // If this threw, Clang 16 would destroy the routine's variables a second time with its frame.
    void unhandled_exception() { error = std::current_exception(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  Routine() = default;
  Routine(Routine&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Routine() {
    if (handle_) handle_.destroy();
  }

  explicit operator bool() const { return static_cast<bool>(handle_); }

  // Gives the routine the result of its last call. Returns its own result if it is then done, else the argument for
  // `callee()`.
  Datum resume(Datum result) {
    handle_.promise().message = std::move(result);
    handle_.resume();
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return std::move(handle_.promise().message);
  }
  bool done() const { return handle_.done(); }
  const Callee& callee() const { return handle_.promise().callee; }

 private:
  explicit Routine(Handle handle) : handle_(handle) {}
  Handle handle_;
};

// In a Routine, `co_await Apply(f, x)` is f of x.
class Apply {
 public:
  Apply(types::FunctionId function, Datum argument) : callee_(function), argument_(std::move(argument)) {}
  Apply(const Datum& lambda, Datum argument) : callee_(lambda.as<Closure>()), argument_(std::move(argument)) {}

  bool await_ready() const { return false; }
  void await_suspend(Routine::Handle routine) {
    promise_ = &routine.promise();
    promise_->callee = callee_;
    promise_->message = std::move(argument_);
  }
  Datum await_resume() { return std::move(promise_->message); }

 private:
  Callee callee_;
  Datum argument_;
  Routine::promise_type* promise_ = nullptr;
};

}  // namespace ksc::interp
