#include "interp/machine.h"

#include <utility>

#include "interp/assemble.h"
#include "interp/derivatives.h"
#include "interp/endless.h"
#include "interp/stack.h"

namespace ksc::interp {
namespace {

using types::Function;
using types::FunctionId;

// A little more than the language promises, so that endless recursion is refused before memory runs out.
constexpr std::uint32_t kMaxCallDepth = 2'500'000;
constexpr std::size_t kMaxStackSize = 120'000'000;
// Asking whether a function is endless walks the program, so it waits for this many tail calls of it.
constexpr std::uint64_t kSuspectTailCalls = 100'000;

const Instruction kReturn = {op::Return(), {}};

class Machine {
 public:
  explicit Machine(Context& context) : context_(context), bodies_(context.program.functions.size()) {}

  Datum run(FunctionId function, Datum argument) {
    suspend(0);  // With no next instruction, so returning to this frame stops the machine.
    enter_with(function, std::move(argument));
    while (next_) {
      const Instruction& instruction = *next_++;
      if (instruction.site) context_.now.site = instruction.site;
      dispatch(instruction.action);
    }
    return stack_.pop();
  }

 private:
  // What waits for a result: a routine, or else code.
  struct Frame {
    Routine routine;
    const Instruction* next;
    std::size_t variables;
    std::size_t stack_size;
    Situation situation;
  };

  struct Body {
    const Function* function = nullptr;
    std::vector<Instruction> code;  // Empty unless the function is Defined.
    std::size_t operand_count = 0;
    std::size_t variable_count = 0;
    bool may_follow_rule = false;
    std::uint64_t tail_calls = 0;
  };

  // With this many alternatives, std::visit would call through a table and inline nothing.
  template <class... Steps>
  void dispatch(const std::variant<Steps...>& action) {
    (void)((std::holds_alternative<Steps>(action) && (step(std::get<Steps>(action)), true)) || ...);
  }

  void step(const op::Constant& constant) { stack_.push(constant.value); }
  void step(op::Load load) { stack_.push(stack_[variables_ + load.variable]); }
  void step(op::Store store) { stack_[variables_ + store.variable] = stack_.pop(); }
  void step(op::Pack pack) { stack_.push(Datum::tuple(stack_.pop(pack.count))); }
  void step(op::Unpack) { push_parts(stack_.pop()); }
  void step(op::Get get) { stack_.top() = stack_.top()[get.part]; }
  void step(op::Skip skip) { next_ += skip.count; }

  void step(op::SkipUnless skip) {
    if (!stack_.pop().boolean()) next_ += skip.count;
  }

  void step(op::Assert) {
    if (!stack_.pop().boolean()) throw UserError("assertion failed");
  }

  void step(op::MakeClosure lambda) {
    stack_.push(Datum::make(Closure{next_, variables_}));
    next_ += lambda.length;
  }

  void step(op::OnFloats floats) {
    const Datum second = floats.count == 2 ? stack_.pop() : Datum();
    stack_.top() = compute(context_, *floats.operation, stack_.top(), second);
  }

  void step(op::OnIntegers integers) {
    const std::int64_t second = integers.count == 2 ? stack_.pop().integer() : 0;
    stack_.top() = Datum::integer(integers.operation(stack_.top().integer(), second));
  }

  void step(const op::Invoke& invoke) {
    Datum result = invoke.primitive({context_, stack_.top(invoke.count), invoke.argument, invoke.result});
    stack_.shrink_to(stack_.size() - invoke.count);
    stack_.push(std::move(result));
  }

  void step(const op::Loop& loop) {
    std::vector<Datum> operands = stack_.pop(loop.count);
    suspend(0);
    start(loop.loop(context_, std::move(operands), loop.result));
  }

  void step(op::Call call) {
    Body& body = body_of(call.callee);
    if (call.is_tail) {
      if (++body.tail_calls == kSuspectTailCalls && is_endless(context_.program, call.callee)) {
        throw UserError("recursion never ends");
      }
      stack_.slide_down(body.operand_count, variables_);
      --context_.now.call_depth;
    } else {
      suspend(body.operand_count);
    }
    enter(call.callee, body);
  }

  void step(op::Return) {
    Datum result = stack_.pop();
    Frame& frame = frames_.back();
    stack_.shrink_to(frame.stack_size);
    context_.now = frame.situation;
    if (frame.routine) return resume(frame, std::move(result));
    next_ = frame.next;
    variables_ = frame.variables;
    frames_.pop_back();
    stack_.push(std::move(result));
  }

  void resume(Frame& frame, Datum result) {
    Datum message = frame.routine.resume(std::move(result));
    if (frame.routine.done()) {
      frames_.pop_back();
      return give_back(std::move(message));
    }
    frame.situation = context_.now;
    if (const auto* closure = std::get_if<Closure>(&frame.routine.callee())) {
      next_ = closure->code;
      variables_ = closure->variables;
      stack_.push(std::move(message));
    } else {
      enter_with(std::get<FunctionId>(frame.routine.callee()), std::move(message));
    }
  }

  // Makes the running code wait for a callee, which owns that many operands.
  void suspend(std::size_t operand_count) {
    frames_.push_back({Routine(), next_, variables_, stack_.size() - operand_count, context_.now});
  }

  // A new routine waits like any other, for a result that it ignores.
  void start(Routine routine) {
    frames_.push_back({std::move(routine), nullptr, 0, stack_.size(), context_.now});
    give_back(Datum());
  }

  void give_back(Datum result) {
    stack_.push(std::move(result));
    next_ = &kReturn;
  }

  void enter_with(FunctionId callee, Datum argument) {
    const Body& body = body_of(callee);
    if (takes_parts(*body.function)) {
      push_parts(argument);
    } else {
      stack_.push(std::move(argument));
    }
    enter(callee, body);
  }

  void enter(FunctionId callee, const Body& body) {
    if (++context_.now.call_depth > kMaxCallDepth || stack_.size() > kMaxStackSize) context_.fail_too_deep();
    if (body.may_follow_rule && context_.now.in_derivative) {
      const std::span operands = stack_.top(body.operand_count);
      const Datum argument = operands.size() == 1 ? operands[0] : Datum::tuple({operands.begin(), operands.end()});
      if (Routine rule = follow_rule(context_, callee, argument)) return start(std::move(rule));
    }
    if (!body.code.empty()) {
      next_ = body.code.data();
      variables_ = stack_.size() - body.operand_count;
      stack_.grow_to(variables_ + body.variable_count);
    } else if (const auto* derived = std::get_if<types::Derived>(&body.function->definition)) {
      start(run_derived(context_, *derived, stack_.pop()));
    } else {
      give_back(call_external(context_, *body.function));
    }
  }

  Body& body_of(FunctionId id) {
    Body& body = bodies_[id.index()];
    if (!body.function) body = prepare(context_.program[id]);
    return body;
  }

  Body prepare(const Function& function) const {
    Body body = {&function, {}, takes_parts(function) ? function.parameters.size() : 1, 0, may_follow_rule(function)};
    if (const auto* defined = std::get_if<types::Defined>(&function.definition)) {
      body.code = assemble(context_, function);
      body.variable_count = static_cast<std::size_t>(defined->variable_count);
    }
    return body;
  }

  void push_parts(const Datum& tuple) {
    for (const Datum& part : tuple.items()) stack_.push(part);
  }

  Context& context_;
  std::vector<Body> bodies_;  // By FunctionId, prepared on first use.
  Stack stack_;               // For each call, its variables and then its operands.
  std::vector<Frame> frames_;
  const Instruction* next_ = nullptr;
  std::size_t variables_ = 0;  // Where those of the running code start.
};

}  // namespace

Datum execute(Context& context, FunctionId function, Datum argument) {
  return Machine(context).run(function, std::move(argument));
}

}  // namespace ksc::interp
