// Makes derived functions on demand. Every derivation is written in terms of the Modes.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "types/derivation.h"
#include "types/function_table.h"
#include "types/program.h"

namespace ksc::types {

// Needs: `find_obstacle` finds none, and all the hand-written forms of `of` are declared.
class Deriver {
 public:
  Deriver(Program& program, const FunctionTable& functions) : program_(program), functions_(functions) {}

  // What a call by name gets: the hand-written function if there is one.
  FunctionId derive(Derivation derivation, FunctionId of);
  FunctionId generate(Derivation derivation, FunctionId of);
  // `jacobian` or `value_and_jacobian` by these parameters, with the others held constant.
  FunctionId jacobians(Derivation derivation, FunctionId of, const std::vector<std::size_t>& parameters);

 private:
  FunctionId make(Derivation derivation, FunctionId of);
  FunctionId make_reverse_pass(FunctionId of);
  FunctionId in_mode(Mode mode, FunctionId of);

  Program& program_;
  const FunctionTable& functions_;
  std::map<std::pair<FunctionId, Derivation>, FunctionId> generated_;
  std::map<std::pair<FunctionId, Mode>, FunctionId> modes_;
};

}  // namespace ksc::types
