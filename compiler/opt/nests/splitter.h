// Loop distribution: takes statements out of a parallel nest, so that each can have loops of its own.
#pragma once

#include <unordered_set>

#include "ir/rewriter.h"
#include "opt/nests/path.h"

namespace ksc::opt {

// Note [Splitting a nest]
//
// A statement's new loops go before the nest, and repeat the cheap instructions that it needs: its slice. What is
// costly is first lifted, into a nest that only stores it, and all later copies read it from there. So no work is done
// twice, and what is left over dies as dead code.
//
//   loop n { i:                          hs = loop.stack n { i: yield heavy(i) }
//     h = heavy(i)                 =>    (new loops for the statement, which read hs[i])
//     loop m { j: statement(h, j) }      loop n { i: rest(hs[i]) }
//     rest(h) }
class NestSplitter {
 public:
  // A tensor with an axis for each of these loops, which holds a value of the nest for all their iterations. It may
  // still be a reference, and is frozen when first read.
  struct Table {
    ir::Value tensor;
    Loops loops;
  };
  using Slice = std::unordered_set<const ir::Inst*>;

  // Copies parts of the nest, with all that has been taken out of it left out.
  class Copier : public ir::Rewriter {
   public:
    // Copies only the slice, and none of its effects outside itself.
    Copier(NestSplitter& splitter, const Slice* slice)
        : Rewriter(splitter.builder_), splitter_(splitter), slice_(slice) {}

    ir::Value map(ir::Value old) override;
    // The part of the slice that stands in that region before the statement.
    void replay(const Level& level);
    // The same down a path, through its branches, and then the statement. `enter` binds a loop's index and runs its
    // body.
    using Body = std::function<void()>;
    void replay(std::span<const Level> path, const std::function<void(const ir::Inst& loop, const Body& body)>& enter,
                const Body& statement);
    // For what it copies from now on.
    void copy_effects_too() { slice_ = nullptr; }

   private:
    void visit(const ir::Inst& inst) override;
    ir::Value read(ir::Value old);

    NestSplitter& splitter_;
    const Slice* slice_;
  };

  NestSplitter(ir::Builder& builder, ir::Rewriter& outside, const ir::Inst& nest)
      : builder_(builder), outside_(outside), nest_(nest), depth_(builder.depth()) {}

  // What finding the values takes, with the conditions and checks on the path.
  Slice slice(const Path& path, ir::ValueSpan values) const;
  // Lifts those values of that slice for which `is_wanted` holds, given the loops around them. Under an `if` none is.
  void lift(const Path& path, ir::ValueSpan values, const std::function<bool(ir::Value, const Loops&)>& is_wanted);
  // Lifts results of the path's last child that do not vary in the nest's own loop, by finding them for its first
  // iteration. Needs: the path is of loops alone.
  void lift_invariants(Path path, ir::ValueSpan results);
  static bool is_costly(const ir::Inst& inst);

  // From now on the value is read from the table. A reference starts from it, instead of from zeros.
  void supply(ir::Value value, Table table) { tables_[value] = std::move(table); }
  bool is_supplied(ir::Value value) const { return tables_.contains(value); }
  const Table& table(ir::Value value) const { return tables_.at(value); }
  const Table& frozen_table(ir::Value value);
  // What is left of the nest does that instead of the statement.
  void replace(const ir::Inst& statement, std::function<void(ir::Rewriter&)> stand_in) {
    stand_ins_[&statement] = std::move(stand_in);
  }
  void drop(const ir::Inst& statement) {
    replace(statement, [](ir::Rewriter&) {});
  }

  // Copies what is left of the nest.
  void finish();

 private:
  // Tables of the values of each level, with an axis for each loop from level `first` on.
  ir::Values tabulate(Copier& copier, const Path& path, std::span<const ir::Values> by_level, std::size_t first);

  ir::Builder& builder_;
  ir::Rewriter& outside_;
  const ir::Inst& nest_;
  int depth_;
  ir::ValueMap<Table> tables_;
  std::unordered_map<const ir::Inst*, std::function<void(ir::Rewriter&)>> stand_ins_;
};

}  // namespace ksc::opt
