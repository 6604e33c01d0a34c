#pragma once

#include "ir/rewriter.h"

namespace ksc::gpu {

// Note [Deferred scalars]
//
// Reading what a kernel has computed makes the host wait. So a scalar that depends on a tensor's elements is deferred:
// it is not computed where it stands, but again in each kernel or host region that uses it, from tensors and cells.
//
//   m = loop.max n { ... }             kernel(1) { m = loop.max n { ... }; store cell, 0, m }
//   r = div 1, m                 =>
//   loop n { ... mul r, x ... }        kernel(1) { r = div 1, index cell, 0; loop n { ... mul r, x ... } }
//
// This rewriter keeps track of them, and makes kernels. What goes in which kernel is for its subclass to say.
class KernelBuilder : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

  ir::Value map(ir::Value old) override;
  ir::Values splice(const ir::Region& region, ir::ValueSpan arguments) override;

 protected:
  // Runs `make`, after which what it has fetched is out of reach.
  ir::Values scoped(const ir::Builder::MakeRegion& make);

  // Copies the instructions of a region, and leaves its yields to the caller.
  void place_all(const ir::Region& region);
  // That of the old region whose instructions are being placed.
  int host_depth() const { return host_depth_; }

  bool is_deferred(ir::Value old) const { return deferred_.contains(old) && !is_at_hand(old); }
  bool uses_deferred(const ir::Inst& inst) const;
  // Makes the results deferred, and gives true, unless repeating the work behind them would cost too much.
  bool try_defer(const ir::Inst& inst);

  // Puts the instruction in a kernel of one team, which it shares with those that follow it, up to a `flush`.
  void enqueue(const ir::Inst& inst);
  void flush();
  // A kernel for this instruction alone, with those loops as its grid.
  void launch(const ir::Inst& inst, const std::vector<const ir::Inst*>& grid);

  // What passes through a branch or loop of the host for each value: for a Float, a cell.
  ir::Values hold(ir::ValueSpan old);
  void bind_held(ir::ValueSpan old, ir::ValueSpan held);
  // A new cell for each value that `compute` gives on the device.
  ir::Values fill_cells(std::span<const ir::Type> types, const ir::Builder::MakeRegion& compute);

  // For an instruction that is outside any kernel.
  virtual void place(const ir::Inst& inst) = 0;

 private:
  struct Deferred {
    ir::Value cell{};  // Without one, its instruction is repeated.
    double cost = 0;
  };

  void visit(const ir::Inst& inst) final;
  bool is_at_hand(ir::Value old) const;
  void make_kernel(const std::function<void()>& body);
  void run(std::span<const ir::Inst* const> insts);
  ir::Values spread(const ir::Inst& loop, ir::Level level);
  ir::Values share_loops_inside(const ir::Inst& loop);
  void split_contraction(const ir::Inst& inst);
  void copy_into(ir::Value ref, ir::Value tensor);

  ir::ValueMap<Deferred> deferred_;
  std::vector<ir::ValueSet> at_hand_;  // For each open region, the deferred scalars that it has fetched.
  std::vector<const ir::Inst*> queued_;
  std::unordered_map<const ir::Inst*, ir::Level> levels_;  // Of the loops of the kernel that is being made.
  int host_depth_ = -1;
  int launch_depth_ = -1;  // What that was when the kernel began.
  bool is_in_team_loop_ = false;
  bool copies_plainly_ = false;  // Inside a kernel, or a repeated instruction.
};

}  // namespace ksc::gpu
