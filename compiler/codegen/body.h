#pragma once

#include "codegen/statements.h"
#include "ir/walk.h"

namespace ksc::codegen {

// One IR function as one C++ function of the host. A target adds where tensors live, and its own operations.
class BodyEmitter : public Statements {
 public:
  BodyEmitter(Context& shared, ir::FunctionId function_id, Code& definitions)
      : Statements(shared, definitions), id(function_id), function(shared.module[function_id]) {}

  // An entry takes a `Result` for each tensor of its declared results, and returns the others.
  void emit_function(const std::vector<ir::Type>& declared_results, Code& declarations);

  using Statements::emit;

 protected:
  void emit(const ir::Inst& inst) override;
  void open_loop(const ir::Inst& loop) override;
  // Defines a reference to elements that are yet to be set, and that no caller has given a place.
  virtual void emit_storage(const ir::Inst& allocation, const std::string& sizes);

  const ir::FunctionId id;
  const ir::Function& function;

 private:
  std::string signature(const std::vector<ir::Type>& declared_results, Code& declarations);
  void emit_body();
  bool is_output(std::size_t result) const;
  void emit_allocation(const ir::Inst& inst);
  void emit_print(ir::Value value);
  void emit_call(const ir::Inst& call);
  void emit_ragged(const ir::Inst& inst);
  void emit_pack(const ir::Inst& pack);
  void emit_sparsity(const ir::Inst& inst);
  void emit_bench(const ir::Inst& inst);

  ir::Users users_;                   // Found when first needed.
  ir::ValueMap<std::string> packed_;  // The variable that holds the parts of each kRagged.
  ir::Values returned_;
  ir::ValueMap<std::size_t> outputs_;  // The allocations that are results of an entry, with their positions.
};

}  // namespace ksc::codegen
