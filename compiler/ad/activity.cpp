#include "ad/activity.h"

#include <algorithm>

#include "ad/partials.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

// How tangents flow between the values of one function.
class Flow {
 public:
  explicit Flow(const Region& body) {
    ir::walk(body, [&](const Inst& inst) { add(inst); });
  }

  ir::ValueSet between(ValueSpan sources, ValueSpan sinks) {
    const std::vector<std::size_t> first = nodes(sources);
    const std::vector<std::size_t> last = nodes(sinks);
    const std::vector<bool> varied = reach(successors_, first);
    const std::vector<bool> useful = reach(predecessors_, last);
    ir::ValueSet both;
    for (const auto& [value, node] : nodes_) {
      if (varied[node] && useful[node]) both.insert(value);
    }
    return both;
  }

 private:
  static std::vector<bool> reach(const ir::Graph& edges, std::vector<std::size_t> pending) {
    std::vector<bool> reached(edges.size());
    while (!pending.empty()) {
      const std::size_t node = pending.back();
      pending.pop_back();
      if (reached[node]) continue;
      reached[node] = true;
      pending.insert(pending.end(), edges[node].begin(), edges[node].end());
    }
    return reached;
  }

  std::size_t new_node() {
    successors_.emplace_back();
    predecessors_.emplace_back();
    return successors_.size() - 1;
  }

  std::vector<std::size_t> nodes(ValueSpan values) {
    std::vector<std::size_t> found;
    for (const Value value : values) {
      if (value.is_constant() || !value.type().is_differentiable()) continue;
      const auto [entry, is_new] = nodes_.try_emplace(value.type().is_ref ? ir::root_of(value) : value);
      if (is_new) entry->second = new_node();
      found.push_back(entry->second);
    }
    return found;
  }

  void link(std::vector<std::size_t> from, const std::vector<std::size_t>& to) {
    if (from.size() > 1 && to.size() > 1) {
      // A hub keeps the edges of a wide call linear.
      const std::vector hub = {new_node()};
      link(from, hub);
      from = hub;
    }
    for (const std::size_t source : from) {
      for (const std::size_t sink : to) {
        successors_[source].push_back(sink);
        predecessors_[sink].push_back(source);
      }
    }
  }
  void link_all(ValueSpan from, ValueSpan to) { link(nodes(from), nodes(to)); }
  void link_pairs(ValueSpan from, ValueSpan to) {
    for (std::size_t k = 0; k < from.size(); ++k) link_all(from.subspan(k, 1), to.subspan(k, 1));
  }

  void add_loop(const Inst& loop) {
    link_pairs(loop.initial(), loop.carried());
    link_pairs(loop.next(), loop.carried());
    link_pairs(loop.carried(), loop.results);
    for (std::size_t k = 0; k < loop.loop->outputs.size(); ++k) {
      // An extreme gets its derivative from a kSurrogate.
      const ir::Combine combine = loop.loop->outputs[k].combine;
      if (combine == ir::Combine::kStack || combine == ir::Combine::kSum)
        link_pairs(loop.output_yields().subspan(k, 1), loop.output_results().subspan(k));
    }
  }

  void add_call(const Inst& call) {
    Values inputs;
    Values outputs = call.results;
    for (const Value operand : call.operands) (operand.type().is_ref ? outputs : inputs).push_back(operand);
    for (const Region& lambda : call.regions) ir::append(inputs, lambda.yields);
    link_all(inputs, outputs);
  }

  void add(const Inst& inst) {
    switch (inst.op) {
      case Op::kScalar:
        for (std::size_t k = 0; k < inst.operands.size(); ++k) {
          if (has_slope(inst.prim, k)) link_all({&inst.operands[k], 1}, inst.results);
        }
        return;
      case Op::kIndex:
      case Op::kLiteral:
      case Op::kSet:
      case Op::kRebox:
      case Op::kThaw:
      case Op::kFreeze:
      case Op::kPack:
      case Op::kUnpack: return link_all(inst.operands, inst.results);
      case Op::kIf:
      case Op::kCheckpoint:
        for (const Region& region : inst.regions) link_pairs(region.yields, inst.results);
        return;
      case Op::kLoop: return add_loop(inst);
      case Op::kAddTo:
      case Op::kCall:
      case Op::kExternal:
      case Op::kMissing: return add_call(inst);
      case Op::kSize:
      case Op::kStopGradient:
      case Op::kBench:
      case Op::kSparsity:
      case Op::kCheck:
      case Op::kPrint:
      case Op::kZeros:
      case Op::kZerosLike:
        return;
      KSC_CASES_NEVER_DIFFERENTIATED:
        never_differentiated();
    }
  }

  ir::ValueMap<std::size_t> nodes_;
  ir::Graph successors_;
  ir::Graph predecessors_;
};

}  // namespace

Activity::Activity(const Region& body, const Pattern& pattern) {
  Values sources;
  Values sinks = select(body.yields, pattern.results);
  for (const Value param : select(body.params, pattern.params))
    (param.type().is_ref ? sinks : sources).push_back(param);
  active_ = Flow(body).between(sources, sinks);
}

bool Activity::operator()(Value value) const {
  return active_.contains(value.type().is_ref ? ir::root_of(value) : value);
}

std::vector<bool> Activity::mask(ValueSpan values) const {
  std::vector<bool> active;
  for (const Value value : values) active.push_back((*this)(value));
  return active;
}

bool Activity::touches(const Inst& inst) const {
  const auto is_active = [&](Value value) { return (*this)(value); };
  const bool carries = inst.op == Op::kLoop && std::ranges::any_of(inst.carried(), is_active);
  return carries || std::ranges::any_of(inst.results, is_active) ||
         std::ranges::any_of(ir::written_roots(inst), is_active);
}

}  // namespace ksc::ad
