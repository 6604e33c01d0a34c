// Makes a program first-order, so that neither the interpreter nor the lowering meets a `def` that takes a `lam`.
#pragma once

#include <map>
#include <vector>

#include "support/diagnostics.h"
#include "types/function_table.h"
#include "types/program.h"

namespace ksc::types {

// Note [Closures]
//
// A `lam` that is called, or passed to a `def`, becomes a function, and its value becomes the tuple of what it
// captures. Which function goes with a tuple is always known, so the `def` is copied for each:
//
//   (twice (lam y (* k y)) x)          (twice' (tuple k) x)
//   twice f x = (call f (call f x))    twice' c x = (lifted c (lifted c x))
//                                      lifted (k) y = (* k y)
//
// Captures are then plain arguments, which a recursion can pass on and a derivative can reach. `grad` differentiates
// the lifted function by its second parameter alone. A `lam` that is written as the operand of a primitive stays there.
class Specializer {
 public:
  Specializer(Program& program, FunctionTable& functions) : program_(program), functions_(functions) {}

  // For the functions that have been added since the last run. Needs: they are sound.
  void run(Diagnostics& diagnostics);

 private:
  class BodyConverter;
  // The lifted function of each `lam` in a value, in order.
  using Codes = std::vector<FunctionId>;
  struct Copy {
    FunctionId function;
    FunctionId source;
    Codes codes;
  };
  struct Lifted {
    ExprId lambda;
    Codes captured;
  };

  Type converted_type(Type type, std::span<const FunctionId>& codes) const;
  FunctionId copy_for(FunctionId source, const Codes& codes);
  FunctionId derived(Mode mode, FunctionId code);
  FunctionId root(FunctionId code);
  FunctionId covering(FunctionId code);
  int count_nested(ExprId lambda, const Codes& captured) const;

  Program& program_;
  FunctionTable& functions_;
  std::size_t next_ = 0;  // The first function that no run has seen.
  std::vector<Copy> unconverted_;
  std::map<std::pair<FunctionId, Codes>, FunctionId> copies_;
  std::map<std::pair<ExprId, Codes>, FunctionId> codes_;
  std::map<FunctionId, Lifted> lifted_;
  std::map<std::pair<Mode, FunctionId>, FunctionId> derived_;
  std::map<FunctionId, FunctionId> roots_;
  std::map<FunctionId, FunctionId> coverings_;
  std::vector<FunctionId> uncovered_;  // The sources of coverings that have no body yet.
};

}  // namespace ksc::types
