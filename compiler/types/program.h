// A checked program: every name is resolved, every expression has its type, and unused bindings are gone.
// The interpreter and the lowering both start here.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/id.h"
#include "support/source.h"
#include "types/primitive.h"
#include "types/type.h"

namespace ksc::types {

using ExprId = Id<struct ExprTag>;
using FunctionId = Id<struct FunctionTag>;
// Counts from 0 within one function. Each binder has its own, so none hides another.
using VariableId = Id<struct VariableTag>;

// Both roundings of the digits, since the width of Float is chosen later.
struct FloatLiteral {
  double wide = 0;
  float narrow = 0;
};

struct Literal {
  std::variant<FloatLiteral, std::int64_t, bool, std::string> value;
};
struct Variable {
  VariableId id;
};
struct MakeTuple {
  std::vector<ExprId> parts;
};
struct Binding {
  std::vector<VariableId> variables;  // One, unless it unpacks.
  bool unpacks = false;
  ExprId value;
};
// A chain of nested `let`s is one Let.
struct Let {
  std::vector<Binding> bindings;
  ExprId body;
};
struct If {
  ExprId condition, then, otherwise;
};
struct Assert {
  ExprId condition, body;
};
// Reaches its primitive or external function through variables and tuples only, so which one it is never
// depends on a run-time value. One that goes anywhere else has become a function: see Note [Closures].
struct Lambda {
  VariableId parameter;
  ExprId body;
};
struct Dummy {};
struct Call {
  FunctionId callee;
  ExprId argument;
};
struct PrimitiveCall {
  Primitive primitive;
  ExprId argument;
  int part = 0;  // For kGet, from 0.
};

struct Expr {
  Location location;
  Type type;
  std::variant<Literal, Variable, MakeTuple, Let, If, Assert, Lambda, Dummy, Call, PrimitiveCall> form;
};

// Calls `visit` with the id of each expression directly inside the form, in the order that they run.
template <class Form, class Visit>
void for_each_child(Form& form, Visit&& visit) {
  if (auto* tuple = std::get_if<MakeTuple>(&form)) {
    for (auto& part : tuple->parts) visit(part);
  } else if (auto* let = std::get_if<Let>(&form)) {
    for (auto& binding : let->bindings) visit(binding.value);
    visit(let->body);
  } else if (auto* branch = std::get_if<If>(&form)) {
    visit(branch->condition), visit(branch->then), visit(branch->otherwise);
  } else if (auto* assertion = std::get_if<Assert>(&form)) {
    visit(assertion->condition), visit(assertion->body);
  } else if (auto* lambda = std::get_if<Lambda>(&form)) {
    visit(lambda->body);
  } else if (auto* call = std::get_if<Call>(&form)) {
    visit(call->argument);
  } else if (auto* primitive = std::get_if<PrimitiveCall>(&form)) {
    visit(primitive->argument);
  }
}

struct Parameter {
  std::string name;
  Type type;
};

// A body in the language. Parameter i is variable i: the argument itself if there is one, else its part i.
struct Defined {
  ExprId body;
  int variable_count = 0;
};

// An `edef` whose body, if it has one, is the C++ function `ks::external::identifier`. Differentiating it with no
// hand-written rule is a run-time error.
struct External {
  std::string identifier;
};

// The derivations that the others are written in. For `of` from S to T; none of them prints.
enum class Mode : std::uint8_t {
  kForward,          // (S, dS) to dT.
  kReverse,          // (S, dT) to dS.
  kValueAndReverse,  // (S, dT) to (T, dS).
  kValue,            // S to T.
  // (Vec Float) to the rows and the columns of the entries that its operations connect.
  kJacobianSparsity,
  kHessianSparsity,
};

// Differentiates a call of `of`, so the hand-written rules of `of` hold.
struct Derived {
  Mode mode;
  FunctionId of;
  // `of` is a lifted `lam`, whose captures are constant here. They come first, and S is its second parameter.
  bool has_captures = false;
};

// The hand-written derivatives that callers use. At most one of `reverse` and the pair of passes is set.
struct Rules {
  FunctionId forward;       // (S, dS) to dT.
  FunctionId reverse;       // (S, dT) to dS.
  FunctionId forward_pass;  // S to (T, B).
  FunctionId reverse_pass;  // (dT, B) to dS.
};

struct Function {
  std::string name;  // As a program spells it, without the type: `f`, `[rev f]`.
  Location location;
  std::string comment;  // The comment lines just above the declaration, without their semicolons.
  std::vector<Parameter> parameters;
  Type argument;
  Type result;
  std::variant<Defined, External, Derived> definition;
  Rules rules;
  // From the prelude, or made by the checker. It never recurses into itself except through a user's function, and
  // an error inside it is reported at the user's call.
  bool built_in = false;
  bool is_lambda = false;  // It was lifted from one. Its parameters are its captures and its argument.
};

struct Program {
  std::deque<Function> functions;
  std::deque<Expr> exprs;

  const Function& operator[](FunctionId id) const { return functions[id.index()]; }
  const Expr& operator[](ExprId id) const { return exprs[id.index()]; }
};

// The expression and all those inside it, each before its contents.
template <class Visit>
void walk(const Program& program, ExprId root, Visit&& visit) {
  visit(program[root]);
  for_each_child(program[root].form, [&](ExprId child) { walk(program, child, visit); });
}

// A function as the command line and C++ see it.
struct Entry {
  // Defined, with the flat list of parameters that the interface gives it: those of f, then the tangents.
  FunctionId function;
  std::string name;        // As a program spells it: `[rev f]`.
  std::string identifier;  // In C++: `rev_f`.
  // Parameters from this one on are tangents. Their tensors of empty tuples carry nothing, and are not read.
  int first_tangent = 0;
};

}  // namespace ksc::types
