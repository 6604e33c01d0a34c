#pragma once

#include "codegen/variables.h"

namespace ksc::codegen {

// The statements that are written alike on every target, inside a CUDA kernel too: scalars, elements, branches and
// sequential loops.
class Statements : public Variables {
 public:
  using Variables::Variables;

  void emit(const ir::Region& region) override;

 protected:
  virtual void emit(const ir::Inst& inst) = 0;

  // The scalar or box that a kIndex, kAddTo or kStore names.
  virtual std::string element(const ir::Inst& access);
  virtual void emit_scalar(const ir::Inst& inst);
  void emit_size(const ir::Inst& inst);
  // The view that a kSegment gives, or a kIndex along a dense axis.
  std::string row_of(const ir::Inst& inst);
  void emit_index(const ir::Inst& inst);
  // A kAddTo or a kStore.
  void emit_write(const ir::Inst& inst);
  // An `if` or a checkpoint.
  void emit_regions(const ir::Inst& inst);

  // Runs the iterations in order. The virtual functions below are its steps.
  void emit_loop(const ir::Inst& loop);
  // Declares a running total, and gives its name.
  virtual std::string start_reduction(const ir::Inst& loop, std::size_t output);
  virtual void continue_reduction(const ir::Inst& loop, std::size_t output, const std::string& total);
  virtual void finish_reduction(const ir::Inst& loop, std::size_t output, const std::string& total);
  virtual void open_loop(const ir::Inst& loop);
  virtual Strings next_state(const ir::Inst& loop);
  // Whether a plain running total would lose digits.
  bool drifts(const ir::Inst& loop, std::size_t output) const;

  // The call that throws the error of a check, given the expressions for its details.
  std::string failure(const ir::Inst& check, Strings details) const;

 private:
  void enter(const ir::Origin& origin);

  ir::Origin origin_;  // Of the instruction that is being written.
};

}  // namespace ksc::codegen
