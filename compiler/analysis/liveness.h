// Is a value needed, and for how long?
#pragma once

#include <map>
#include <memory_resource>
#include <set>
#include <unordered_set>

#include "ir/pass.h"
#include "ir/walk.h"

namespace ksc::analysis {

// What the effects and the results of some functions need.
class Liveness {
 public:
  // A result of a `flexible` function is needed only if a caller needs it, and its argument only if it needs that.
  Liveness(const ir::Unit& unit, std::set<ir::FunctionId> flexible);

  bool is_live(ir::Value value) const { return live_values_.contains(value); }
  bool is_live(const ir::Inst& inst) const { return live_insts_.contains(&inst); }
  bool calls_flexible(const ir::Inst& inst) const {
    return inst.op == ir::Op::kCall && flexible_.contains(inst.callee);
  }
  const std::vector<bool>& live_results(ir::FunctionId flexible) const { return live_results_.at(flexible); }

 private:
  // Where a result or a parameter stands among its fellows.
  struct Place {
    std::size_t position = 0;
    ir::FunctionId function{};  // For a function's parameter.
  };

  void index(const ir::Region& region, const ir::Inst* owner, ir::FunctionId function);
  void mark_roots(ir::FunctionId id);
  void mark(ir::Value value);
  void mark_all(ir::ValueSpan values);
  void mark_checks(const ir::Region& region);
  void mark(const ir::Inst& inst);
  void mark_writers(ir::Value root);
  void propagate_result(const ir::Inst& inst, std::size_t position);
  void propagate(ir::Value value);

  const ir::Unit& unit_;
  std::set<ir::FunctionId> flexible_;
  // These tables only grow, and are much faster with their nodes side by side.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ir::Value, Place> places_{&memory_};
  std::pmr::unordered_map<const ir::Inst*, const ir::Inst*> parents_{&memory_};
  std::pmr::unordered_set<ir::Value> live_values_{&memory_};
  std::pmr::unordered_set<const ir::Inst*> live_insts_{&memory_};
  ir::ValueMap<std::vector<const ir::Inst*>> writers_;
  ir::Values pending_;
  std::map<ir::FunctionId, std::vector<const ir::Inst*>> live_calls_;
  std::map<ir::FunctionId, std::vector<bool>> live_results_;
};

// The tensors and records whose memory may be needed after the region that made them has ended.
ir::ValueSet find_escaping(const ir::Function& function);

// Whether nothing can need the value after an instruction of a region at that depth has used it.
inline bool is_last_use(ir::Value value, int depth, const ir::Users& users) {
  return value.depth() == depth && ir::lookup(users, value).size() == 1;
}

}  // namespace ksc::analysis
