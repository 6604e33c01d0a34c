// Code for the stack machine. An instruction takes its operands off the top of the stack and leaves its result there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>

#include "interp/arithmetic.h"
#include "interp/loops.h"

namespace ksc::interp {

// One use of a primitive that calls no lambda.
struct Invocation {
  Context& context;
  std::span<const Datum> operands;
  types::Type argument, result;

  const Datum& operator[](std::size_t position) const { return operands[position]; }
};

namespace op {

// clang-format off
struct Constant { Datum value; };
struct Load { std::size_t variable; };
struct Store { std::size_t variable; };
struct Pack { std::size_t count; };
struct Unpack {};
struct Get { std::size_t part; };
struct Assert {};
struct Skip { std::size_t count; };
struct SkipUnless { std::size_t count; };
// The lambda's code follows, and is skipped. It finds its argument on the stack.
struct MakeClosure { std::size_t length; };
// A tail call takes the place of its caller.
struct Call { types::FunctionId callee; bool is_tail; };
struct Return {};
struct OnFloats { const FloatOperation* operation; std::size_t count; };
struct OnIntegers { std::int64_t (*operation)(std::int64_t, std::int64_t); std::size_t count; };
struct Invoke { Datum (*primitive)(const Invocation&); std::size_t count; types::Type argument, result; };
struct Loop { loops::Loop* loop; std::size_t count; types::Type result; };
// clang-format on

}  // namespace op

using Action =
    std::variant<op::Constant, op::Load, op::Store, op::Pack, op::Unpack, op::Get, op::Assert, op::Skip, op::SkipUnless,
                 op::MakeClosure, op::Call, op::Return, op::OnFloats, op::OnIntegers, op::Invoke, op::Loop>;

struct Instruction {
  Action action;
  types::ExprId site;  // None in a built-in function.
};

// Whether a call passes the parts of the argument, which become the first variables, or the argument itself.
inline bool takes_parts(const types::Function& function) {
  return std::holds_alternative<types::Defined>(function.definition) && function.parameters.size() != 1;
}

}  // namespace ksc::interp
