// How the values that vary in a parallel loop lie across its SIMD lanes.
#pragma once

#include <string>

#include "analysis/interior.h"
#include "analysis/variance.h"

namespace ksc::cpu {

using analysis::Interior;

enum class Variation : std::uint8_t {
  kUniform,
  // For a tensor, these three describe where it starts in a dense tensor that all lanes share.
  kConsecutive,  // An Integer that goes up or down by one from lane to lane.
  kStrided,      // One that goes up by the same amount each time.
  kVarying,
  kPrivate,  // A tensor of which each lane has its own. It is stored with the lanes as a last axis.
};

class LaneAnalysis {
 public:
  // For the iterations of that part of the loop.
  LaneAnalysis(const ir::Inst& loop, const Interior& part);

  const Interior& part() const { return part_; }

  // Why the loop cannot run in lanes. Empty if it can.
  const std::string& obstacle() const { return obstacle_; }
  Variation operator[](ir::Value value) const;
  bool is_uniform(ir::Value value) const { return !variance_.varies(value, loop_); }
  // Of the address that a kIndex, kAddTo or kStore names.
  Variation address(const ir::Inst& access) const;
  // Whether a row that differs between lanes is used so often that it is first copied, transposed, to a private one.
  // A row of an accumulator gets private zeros, which are added to it afterwards.
  bool is_packed(const ir::Inst& index) const { return packed_.contains(index.result()); }
  struct Packing {
    ir::Value length;        // About how long the row is,
    bool is_prefix = false;  // or else the most of it that is used.
  };
  const Packing& packing(const ir::Inst& index) const { return packed_.at(index.result()); }
  // The loads, stores and additions of an inner loop that go along a row for each lane, and are to be staged a tile at
  // a time. Every iteration makes each of them. See Note [Staging].
  std::vector<const ir::Inst*> staged_accesses(const ir::Inst& inner) const;

 private:
  void find_packed_rows(const ir::Region& region, std::vector<const ir::Inst*>& enclosing);
  void analyze(const ir::Region& region);
  void analyze(const ir::Inst& inst);
  void analyze_access(const ir::Inst& inst);
  void analyze_regions(const ir::Inst& inst);
  Variation of_scalar(const ir::Inst& inst) const;
  ir::Value varies_with(const ir::Inst& inst) const;
  void refuse(std::string reason);

  const ir::Inst& loop_;
  const Interior& part_;
  const analysis::Variance variance_;
  ir::ValueMap<Variation> variations_;  // Of the Integers and views that vary.
  ir::ValueMap<Packing> packed_;
  ir::ValueMap<const ir::Inst*> first_readers_;
  std::string obstacle_;
};

}  // namespace ksc::cpu
