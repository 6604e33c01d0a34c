// What the lowering of functions and that of expressions know of each other.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "lower/lower.h"
#include "lower/term.h"
#include "types/program.h"

namespace ksc::lower {

class Lowering {
 public:
  Lowering(const types::Program& program, ir::Arithmetic arithmetic) : program_(program) {
    module_.arithmetic = arithmetic;
  }

  const types::Program& program() const { return program_; }
  void add_entry(const types::Entry& entry, LayerStacks stacks);
  void add_entry(const types::Entry& entry, std::vector<ir::Type> params);
  ir::Module finish() { return std::move(module_); }

  // A call from where the builder stands. Silent code prints nothing, and only silent code is differentiated.
  Term call(Builder& builder, types::FunctionId callee, const Term& argument, bool is_silent);

 private:
  using MakeBody = std::function<Values(Builder&)>;

  ir::FunctionId define(ir::Signature signature, MakeBody make_body);
  ir::FunctionId define_entry(const types::Entry& entry, std::vector<ir::Type> params);
  ir::FunctionId function_for(types::FunctionId source, std::vector<ir::Type> params, bool is_silent, Location site);
  ir::FunctionId forward_rule(const types::Function& function, const ir::Signature& primal);
  std::pair<ir::FunctionId, ir::FunctionId> reverse_rule(types::FunctionId source, const ir::Signature& primal);
  Term expand(Builder& builder, const types::Function& function, const Term& argument, bool is_silent);
  Term derive(Builder& builder, const types::Derived& derived, const Term& argument);
  Term call_external(Builder& builder, const types::Function& function, const Term& argument);

  const types::Program& program_;
  ir::Module module_;
  std::map<std::tuple<types::FunctionId, std::vector<ir::Type>, bool, FileId, std::uint32_t>, ir::FunctionId> lowered_;
  std::deque<std::pair<ir::FunctionId, MakeBody>> pending_;
};

// The body of a function that the language defines, in place.
Term lower_body(Lowering& lowering, Builder& builder, const types::Function& function, const Term& argument,
                bool is_silent);

}  // namespace ksc::lower
