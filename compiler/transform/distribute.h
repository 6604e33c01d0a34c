// Distribution: takes statements out of a parallel nest, so that each can have loops of its own.
#pragma once

#include <unordered_set>

#include "analysis/dependence.h"
#include "ir/pass.h"
#include "ir/rewriter.h"

namespace ksc::transform {

using analysis::Enclosure;
using analysis::Loops;
using analysis::Path;

// Note [Distribution]
//
// A statement's new loops go before the nest, and repeat the cheap instructions that it needs: its slice. What is
// costly is first materialised, by a nest that only stores it in a table, and all later copies read it from there. So
// no work is done twice, and what is left over dies as dead code.
//
//   loop n { i:                          hs = loop.stack n { i: yield heavy(i) }
//     h = heavy(i)                 =>    (new loops for the statement, which read hs[i])
//     loop m { j: statement(h, j) }      loop n { i: rest(hs[i]) }
//     rest(h) }
//
// Every path that it is given starts at the nest, and must be permutable.
class Distribution {
 public:
  // A tensor with an axis for each of these loops, which holds a value of the nest for all their iterations. It may
  // still be a reference, and is frozen when first read.
  struct Table {
    ir::Value tensor;
    Loops loops;
  };
  using Slice = std::unordered_set<const ir::Inst*>;
  using IsWanted = std::function<bool(ir::Value, const Loops& around)>;

  // Copies parts of the nest, with all that has been taken out of it left out.
  class Copier : public ir::Rewriter {
   public:
    // Copies only the slice, and none of its effects outside itself.
    Copier(Distribution& from, const Slice* slice) : Rewriter(from.builder), from_(from), slice_(slice) {}

    ir::Value map(ir::Value old) override;
    // The part of the slice that stands in that region before the statement.
    void replay(const Enclosure& enclosure);
    // For what it copies from now on.
    void copy_effects_too() { slice_ = nullptr; }

   private:
    void visit(const ir::Inst& inst) override;
    ir::Value read(ir::Value old);

    Distribution& from_;
    const Slice* slice_;
  };

  Distribution(ir::Rewriter& copier, const ir::Inst& loop, const analysis::Analyses& known)
      : builder(copier.builder), outside(copier), nest(loop), analyses(known), depth_(builder.depth()) {}

  ir::Builder& builder;
  ir::Rewriter& outside;  // It has copied all that comes before the nest.
  const ir::Inst& nest;
  const analysis::Analyses& analyses;

  bool holds(ir::Value value) const { return analysis::is_inside(value, nest); }
  ir::Value count(const ir::Inst& loop) const { return outside.map(loop.count()); }
  // A table of zeros, each of which is a scalar or has these sizes.
  Table zeros(ir::Scalar scalar, Loops loops, ir::ValueSpan row_sizes = {}) const;

  // What finding the values takes, with the conditions and checks on the path.
  Slice slice(const Path& path, ir::ValueSpan values) const;
  // Materialises those values of that slice that are wanted, or else the costly ones. Under an `if` none is.
  void materialize(const Path& path, ir::ValueSpan values, const IsWanted& is_wanted = {});
  // The same for results of the path's last child that do not vary in the nest's own loop, by finding them for its
  // first iteration. Needs: the path is of loops alone.
  void materialize_invariants(Path path, ir::ValueSpan results);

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
  // Tables of the values of each region, with an axis for each loop from the one at `first` on.
  ir::Values tabulate(Copier& copier, const Path& path, std::span<const ir::Values> by_level, std::size_t first);

  int depth_;
  ir::ValueMap<Table> tables_;
  std::unordered_map<const ir::Inst*, std::function<void(ir::Rewriter&)>> stand_ins_;
};

// What a policy wants taken out of each nest, in order. A nest inside another that has work is left as it is.
using TakeOut = std::function<void(Distribution&)>;
using Plan = std::unordered_map<const ir::Inst*, std::vector<TakeOut>>;

// Asks the policy for a plan for each function, and carries it out. Gives whether any had work.
bool distribute(const ir::Unit& unit, const std::function<Plan(const analysis::Analyses&)>& policy);

}  // namespace ksc::transform
