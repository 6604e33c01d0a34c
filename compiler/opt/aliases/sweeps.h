// Where a function reads the whole of a tensor, so that an adjoint of the tensor's size costs no more than the work.
#pragma once

#include <unordered_map>

#include "ir/pass.h"

namespace ksc::opt {

class Sweeps {
 public:
  // `functions` has callees first.
  Sweeps(ir::Module& module, const std::vector<ir::FunctionId>& functions);

  // Whether the tensor is swept whenever it is made, is too small to matter, or has its adjoint updated in place.
  bool is_always_swept(ir::Value tensor) const { return always_.contains(tensor); }
  // The tensors that a loop or a call sweeps, unless a loop directly around it does.
  ir::ValueSpan by(const ir::Inst& inst) const;

 private:
  class Finder;

  ir::ValueSet always_;
  std::unordered_map<const ir::Inst*, ir::Values> by_inst_;
};

// The functions that a reverse derivative goes through, callees first.
std::vector<ir::FunctionId> reversed_functions(const ir::Unit& unit);

inline bool has_dense_adjoint(ir::Value value) {
  const ir::Type type = value.type();
  return type.is_tensor() && type.scalar == ir::Scalar::kFloat && !type.is_ref;
}

}  // namespace ksc::opt
