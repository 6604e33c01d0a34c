#include "ad/differentiate.h"

#include "ad/derivatives.h"
#include "ad/forward.h"
#include "ad/reverse.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::ad {
namespace {

// Replaces each derivative by a call. What is active shows at the site: forward, the tangents that are not plain
// zeros; in reverse, the adjoints that something uses.
class Expander : public ir::Rewriter {
 public:
  Expander(Builder& target, Derivatives& derivatives, const ir::Users& users)
      : Rewriter(target), derivatives_(derivatives), users_(users) {}

 private:
  void visit(const Inst& inst) override {
    if (!is_derivative(inst)) return copy(inst);
    const ir::Signature& callee = builder.module()[inst.callee];
    const bool is_forward = inst.op == Op::kForward;
    const ValueSpan seeds = ValueSpan(inst.operands).subspan(callee.params.size());
    const ValueSpan wanted = ValueSpan(inst.results).subspan(callee.results.size());
    std::vector<bool> is_live_seed;
    std::vector<bool> is_wanted;
    for (const Value seed : seeds) is_live_seed.push_back(!is_forward || !ir::is_all_zero(seed));
    for (const Value tangent : wanted) is_wanted.push_back(users_.contains(tangent));
    const Pattern pattern{spread(is_forward ? is_live_seed : is_wanted, callee.params),
                          spread(is_forward ? is_wanted : is_live_seed, callee.results),
                          inst.has(ir::kSecondOrder) ? Tracing::kSecondOrder
                          : inst.has(ir::kTraces)    ? Tracing::kFirstOrder
                                                     : Tracing::kNone};

    Values arguments = map_all(ValueSpan(inst.operands).first(callee.params.size()));
    const Values live_seeds = map_all(select(seeds, is_live_seed));
    Values results;
    if (is_forward) {
      results = call_forward(derivatives_, builder, inst.callee, pattern, arguments, live_seeds);
    } else {
      ir::append(arguments, live_seeds);
      results = builder.call(derivatives_.reverse(inst.callee, pattern, inst.origin.location), arguments);
    }
    bind_all(ValueSpan(inst.results).first(callee.results.size()), results);
    bind_all(select(wanted, is_wanted), ValueSpan(results).subspan(callee.results.size()));
  }

  // From a mask over the differentiable types to one over all.
  static std::vector<bool> spread(const std::vector<bool>& mask, const std::vector<ir::Type>& types) {
    std::vector<bool> whole;
    auto next = mask.begin();
    for (const ir::Type type : types) whole.push_back(type.is_differentiable() && *next++);
    return whole;
  }

  Derivatives& derivatives_;
  const ir::Users& users_;
};

// Gives bodies to the derived functions, which may ask for more.
class Differentiator {
 public:
  Differentiator(ir::Module& module, const Options& options)
      : module_(module), options_(options), derivatives_(module, options.checkpointing) {}

  // Gives a body, free of derivatives, to the function and to all that it calls.
  void complete(FunctionId root) {
    if (!completed_.insert(root).second) return;
    if (!module_[root].is_defined) define(root);
    if (ir::contains(module_[root].body, is_derivative)) {
      ir::rewrite_function<Expander>(module_, root, derivatives_, ir::find_users(module_[root]));
      derivatives_.mark_untidy(root);
    }
    std::vector<FunctionId> callees;
    ir::walk(module_[root].body, [&](const Inst& inst) {
      if (inst.callee) callees.push_back(inst.callee);
    });
    for (const FunctionId callee : callees) complete(callee);
  }

 private:
  void define(FunctionId function) {
    const auto& [kind, source, pattern, made] = derivatives_.request_for(function);
    if (!module_[source].is_defined) define(source);
    complete(source);
    // Completing the source may have led back here.
    if (module_[made.reverse ? made.reverse : made.forward].is_defined) return;
    if (derivatives_.mark_tidy(source)) options_.tidy(source);
    switch (kind) {
      case Request::Kind::kForward: return define_forward(derivatives_, source, pattern, made.forward);
      case Request::Kind::kReverse: return define_reverse(derivatives_, source, pattern, made.forward);
      case Request::Kind::kPasses: return define_passes(derivatives_, source, pattern, made);
    }
  }

  ir::Module& module_;
  const Options& options_;
  Derivatives derivatives_;
  std::set<FunctionId> completed_;
};

}  // namespace

void differentiate(ir::Module& module, const Options& options) {
  Differentiator differentiator(module, options);
  for (const FunctionId entry : module.roots()) differentiator.complete(entry);
  for (ir::Function& function : module.functions) function.rules = {};
}

}  // namespace ksc::ad
