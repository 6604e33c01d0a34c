#include "ad/primals.h"

#include <algorithm>
#include <ranges>

#include "ad/forward_sweep.h"
#include "ir/rewriter.h"
#include "ir/walk.h"
#include "support/error.h"

namespace ksc::ad {
namespace {

// Whether finding it again costs no more than loading it would.
bool is_light(const Inst& inst) {
  if (inst.op == Op::kScalar) return inst.result().type() != ir::kFloat;
  return has(inst.op, ir::kPure) || inst.op == Op::kMissing;
}

bool is_heavy(const Inst& inst) {
  return inst.op == Op::kLoop || inst.op == Op::kCall || inst.op == Op::kExternal || inst.op == Op::kFreeze ||
         inst.op == Op::kSparsity;
}

bool is_long_loop(const Inst& inst) {
  constexpr std::int64_t kShortLoop = 16;
  return inst.op == Op::kLoop && !inst.runs_at_most(kShortLoop);
}

// A loop that only spreads a few operations over a row is as quick to run again as its row is to load.
bool is_long_work(const Inst& inst) {
  const auto is_work = [](const Inst& inner) {
    if (inner.op == Op::kScalar) return ir::is_approximate(inner.prim);
    return inner.loop &&
           (inner.results.empty() || !std::ranges::all_of(inner.results, &ir::Type::is_tensor, &Value::type));
  };
  return is_long_loop(inst) && ir::contains(inst, is_work);
}

bool may_bound_an_index(Value condition, int levels) {
  const Inst* def = ir::def_if(condition, Op::kScalar);
  return def != nullptr && std::ranges::any_of(def->operands, [&](Value operand) {
           return operand.type() == ir::kInt ||
                  (operand.type() == ir::kBool && (levels == 0 || may_bound_an_index(operand, levels - 1)));
         });
}

// The forward copy of a check may die with its loop or move past the reverse sweep, which indexes just what the forward
// one did. An `assert` counts where it may have made the check of an index needless.
bool guards_reverse_sweep(const Inst& inst) {
  constexpr int kLevels = 6;
  if (inst.op != Op::kCheck) return false;
  return inst.failure == ir::Failure::kAssert ? may_bound_an_index(inst.operands[0], kLevels)
                                              : !ir::is_binding(inst.failure);
}

// The position among a loop's yields at which it already stacks the value, if it does.
std::optional<std::size_t> stacked_position(const Inst& loop, Value value) {
  for (std::size_t k = 0; k < loop.loop->outputs.size(); ++k) {
    if (loop.output_yields()[k] == value && loop.loop->outputs[k].combine == ir::Combine::kStack)
      return loop.carried_count() + k;
  }
  return std::nullopt;
}

}  // namespace

// Copies the recomputed instructions of the innermost frame, without the effects that they have had already.
class Primals::Prologue : public ir::Rewriter {
 public:
  explicit Prologue(Primals& primals)
      : Rewriter(primals.reverse_), primals_(primals), depth_(static_cast<int>(primals.frames_.size()) - 1) {}

  Value map(Value old) override {
    const Value copy = Rewriter::map(old);
    if (copy != old || old.is_constant()) return copy;
    if (old.type().is_ref) return Value::zero(old.type());
    return old.depth() < depth_ ? primals_(old) : primals_.frames_.back().stand_ins.at(old);
  }

 private:
  void visit(const Inst& inst) override {
    const Value measured = inst.op == Op::kSize ? inst.operands[0] : Value();
    expect(!measured || !measured.type().is_ref || !map(measured).is_constant(), "a muted accumulator has no size");
    copy(inst);
  }

  Primals& primals_;
  int depth_;
};

Primals::Primals(const Derivatives& derivatives, const analysis::Updates& updates, Builder& forward, Builder& reverse)
    : derivatives_(derivatives), updates_(updates), forward_(forward), reverse_(reverse) {}

// Running it again would read what has been overwritten, time something anew, or add to an outer reference through a
// call, where it cannot be muted.
bool Primals::is_unrepeatable(const Inst& inst, int depth) const {
  const auto is_transient = [&](Value value) { return updates_.is_transient(value); };
  if (!updates_.empty() && inst.op != Op::kThaw && std::ranges::any_of(ir::free_values(inst), is_transient))
    return true;
  return ir::contains(inst, [&](const Inst& inner) {
    const auto is_outer = [&](Value ref) { return ir::root_of(ref).depth() <= depth; };
    return inner.op == Op::kBench || (inner.op == Op::kCall && std::ranges::any_of(ir::written_refs(inner), is_outer));
  });
}

void Primals::push(Frame frame) {
  const int depth = static_cast<int>(frames_.size());
  if (depth == 0) dead_ = find_dead_primals(*frame.region);
  for (const Inst* inst : frame.region->insts) {
    if (!is_unrepeatable(*inst, depth)) continue;
    for (const Value root : ir::written_roots(*inst)) frame.unrepeatable_refs.insert(root);
  }
  frame.start = reverse_.insts().size();
  frames_.push_back(std::move(frame));
}

void Primals::enter_shared(const Region& body) { push({.region = &body}); }

void Primals::enter_function(const Region& body, ValueSpan params, Value record) {
  const Checkpointing checkpointing = derivatives_.checkpointing();
  push({.region = &body,
        .keeps = checkpointing == Checkpointing::kStore ? Keeps::kEverything : Keeps::kLoopsAndCalls,
        .keeps_recursion = true});
  auto param = params.begin();
  for (const Value value : body.params) {
    if (!value.type().is_ref) frames_.back().stand_ins[value] = *param++;
  }
  record_ = record;
}

void Primals::enter_function(const Region& body, ValueSpan params, std::function<bool(const Inst&)> is_supplied) {
  enter_function(body, params, Value::zero(ir::kRecord));
  frames_.back().keeps = Keeps::kLittle;
  frames_.back().keeps_recursion = false;
  is_supplied_ = std::move(is_supplied);
}

void Primals::enter(Inst& owner, std::size_t region, Value index) {
  const Frame& outer = frames_.back();
  Frame frame{.region = &owner.regions[region], .owner = &owner, .index = index};
  if (index) frame.stand_ins[owner.index()] = index;
  if (owner.op != Op::kCheckpoint && !is_supplied(owner)) {
    frame.keeps_recursion = outer.keeps_recursion;
    const auto is_kept = [&](Value result) { return outer.index && stacked_position(*outer.owner, result); };
    const bool is_row = outer.keeps == Keeps::kReductions && std::ranges::any_of(owner.results, is_kept);
    const bool runs_anyway =
        is_row || is_needed(owner) || stores(owner) || (owner.op == Op::kLoop && owner.is_sequential());
    if (derivatives_.checkpointing() == Checkpointing::kStore) {
      frame.keeps = Keeps::kEverything;
    } else if (owner.op == Op::kIf && outer.keeps == Keeps::kLoopsAndCalls) {
      frame.keeps = outer.keeps;
    } else if (runs_anyway && derivatives_.checkpointing() == Checkpointing::kAuto) {
      frame.keeps = Keeps::kReductions;
    }
  }
  push(std::move(frame));
}

void Primals::enter_iteration(Inst& loop, Value index) {
  enter(loop, 0, index);
  frames_.back().keeps = Keeps::kLittle;
}

Value Primals::operator()(Value value) {
  if (value.is_constant()) return value;
  Frame& frame = frames_[static_cast<std::size_t>(value.depth())];
  frame.needed.insert(value);
  if (value.depth() == 0 && !record_) return value;
  Value& stand_in = frame.stand_ins[value];
  if (!stand_in) {
    stand_in = reverse_.placeholder(value.type(), value.depth());
    frame.placeholders.push_back(value);
  }
  return stand_in;
}

Values Primals::all(ValueSpan values) {
  Values stand_ins;
  for (const Value value : values) stand_ins.push_back((*this)(value));
  return stand_ins;
}

Value Primals::size(Value tensor, int axis) {
  if (const Value known = forward_.known_size(tensor, axis)) return (*this)(known);
  const Inst* row = ir::def_if(tensor, Op::kIndex);
  if (row != nullptr && row->operands[0].type().rank() > 1) return size(row->operands[0], axis + 1);
  return reverse_.size((*this)(tensor), axis);
}

Value Primals::zeros_for(Value tensor) {
  for (int axis = tensor.type().rank(); axis < tensor.type().axes; ++axis) {
    if (!forward_.known_size(tensor, axis)) return reverse_.zeros_like((*this)(tensor));
  }
  Values sizes;
  for (int axis = 0; axis < tensor.type().axes; ++axis) sizes.push_back(size(tensor, axis));
  return reverse_.zeros(tensor.type().scalar, std::move(sizes));
}

bool Primals::spans(const Inst& loop, Value tensor, int axis) const {
  const Inst* size = ir::def_if(loop.count(), Op::kSize);
  return loop.count() == forward_.known_size(tensor, axis) ||
         (size != nullptr && size->operands[0] == tensor && size->axis == axis);
}

Value Primals::add_result(Inst& inst, ir::Type type) {
  const int depth = inst.regions.empty() ? static_cast<int>(frames_.size()) - 1 : static_cast<int>(frames_.size()) - 2;
  return inst.results.emplace_back(forward_.function().new_value(Value::Kind::kResult, type, &inst, depth));
}

bool Primals::is_needed(const Inst& inst) const {
  const auto needed = [&](Value value) {
    return frames_.back().needed.contains(value.type().is_ref ? ir::root_of(value) : value);
  };
  return std::ranges::any_of(inst.results, needed) || std::ranges::any_of(ir::written_roots(inst), needed);
}

// To store its Floats, the forward sweep would have to compute them for that alone. An Integer, such as the position of
// a maximum, may still spare the reverse sweep all that it was picked from.
bool Primals::is_dead(const Inst& inst) const {
  const auto is_dead_float = [&](Value result) {
    return dead_.contains(result) && result.type().scalar == ir::Scalar::kFloat;
  };
  return std::ranges::any_of(inst.results, is_dead_float) && std::ranges::all_of(inst.results, [&](Value result) {
           return is_dead_float(result) || !frames_.back().needed.contains(result);
         });
}

// Whether its rows would make a tape that is quadratic in the length of a loop around it.
bool Primals::makes_square(const Inst& loop) const {
  return std::ranges::any_of(frames_, [&](const Frame& frame) {
    return frame.index && frame.owner->count() == loop.count() && !loop.count().is_constant();
  });
}

bool Primals::is_worth_storing(const Inst& inst) const {
  const Frame& frame = frames_.back();
  Values wanted = inst.results;
  std::erase_if(wanted, [&](Value result) { return !frame.needed.contains(result); });
  const auto is_stacked = [&](Value result) { return frame.index && stacked_position(*frame.owner, result); };
  if (!wanted.empty() && std::ranges::all_of(wanted, is_stacked)) return true;
  if (inst.op == Op::kExternal || inst.op == Op::kSparsity) return true;
  if (ir::contains(inst, [](const Inst& inner) { return inner.op == Op::kLoop && inner.is_sequential(); }))
    return false;
  if (!wanted.empty() && std::ranges::none_of(wanted, &ir::Type::is_counted, &Value::type))
    return ir::contains(inst, is_long_loop);
  return inst.op == Op::kLoop && ir::contains(inst.body(), is_long_work) && !makes_square(inst);
}

bool Primals::stores(const Inst& inst) const {
  const Frame& frame = frames_.back();
  const int depth = static_cast<int>(frames_.size()) - 1;
  if (depth == 0 && !record_) return false;
  if (is_unrepeatable(inst, depth)) return true;
  const auto thaws_transient = [&](const Inst* thaw) {
    return thaw != nullptr && updates_.is_transient(thaw->operands[0]);
  };
  if (inst.op == Op::kFreeze &&
      (frame.unrepeatable_refs.contains(inst.operands[0]) || thaws_transient(ir::def_if(inst.operands[0], Op::kThaw))))
    return true;
  if (is_light(inst) || inst.op == Op::kZeros || inst.op == Op::kZerosLike) return false;
  const auto recurses = [&](const Inst& inner) { return inner.callee && derivatives_.may_recurse(inner.callee); };
  if (is_dead(inst) && !ir::contains(inst, recurses)) return false;
  if (frame.keeps_recursion && (inst.op == Op::kFreeze || ir::contains(inst, recurses))) return true;
  switch (frame.keeps) {
    case Keeps::kLittle: return false;
    case Keeps::kReductions: return is_worth_storing(inst);
    case Keeps::kLoopsAndCalls: return ir::contains(inst, is_heavy);
    case Keeps::kEverything: return true;
  }
  return false;
}

void Primals::settle(const Inst& inst) {
  Frame& frame = frames_.back();
  const int depth = static_cast<int>(frames_.size()) - 1;
  const bool is_shared = depth == 0 && !record_;
  const bool is_guard = !is_shared && guards_reverse_sweep(inst);
  if ((!is_guard && !is_needed(inst)) || frame.supplied.contains(&inst)) return;
  const auto is_refilled = [&](Value root) { return frame.needed.contains(root); };
  if (!is_guard && stores(inst) && std::ranges::none_of(ir::written_roots(inst), is_refilled)) {
    std::ranges::copy_if(inst.results, std::back_inserter(frame.stored),
                         [&](Value result) { return frame.needed.contains(result); });
    if (depth > 0) reverse_.remark(inst.origin, "stored for the reverse pass");
    return;
  }
  if (!is_shared && ir::contains(inst, is_heavy) && inst.op != Op::kFreeze)
    reverse_.remark(inst.origin, "recomputed in the reverse pass");
  frame.recomputed.push_back(&inst);
  for (const Value value : ir::free_values(inst)) {
    if (value.depth() == depth && (!value.type().is_ref || inst.op == Op::kFreeze)) frame.needed.insert(value);
    // What is asked for outside decides what the regions there store, so it is asked for before they are settled.
    if (value.depth() < depth && !value.type().is_ref) (*this)(value);
  }
}

Value Primals::export_value(Value value) {
  const Frame& frame = frames_.back();
  Inst& owner = *frame.owner;
  if (owner.op == Op::kLoop) {
    if (!stacked_position(owner, value)) {
      owner.body().yields.push_back(value);
      owner.loop->outputs.emplace_back();
      add_result(owner, value.type().stacked(false));
    }
    return reverse_.index((*this)(owner.results[*stacked_position(owner, value)]), frame.index);
  }
  const Values& yields = frame.region->yields;
  const auto position = static_cast<std::size_t>(std::ranges::find(yields, value) - yields.begin());
  if (position == yields.size()) {
    for (Region& region : owner.regions)
      region.yields.push_back(&region == frame.region ? value : Value::zero(value.type()));
    add_result(owner, value.type());
  }
  return (*this)(owner.results[position]);
}

Values Primals::load_stored() {
  Frame& frame = frames_.back();
  if (frame.owner == nullptr) {
    record_fields_ = frame.stored;
    return frame.stored.empty() ? Values() : reverse_.emit({.op = Op::kUnpack}, {record_}, ir::types_of(frame.stored));
  }
  if (frame.index)
    std::ranges::copy_if(frame.owner->carried(), std::back_inserter(frame.stored),
                         [&](Value state) { return frame.needed.contains(state); });
  if (frame.index) {
    const auto is_state = [&](Value value) { return value.binder() == frame.owner; };
    const bool has_tape = std::ranges::any_of(frame.stored, is_state);
    reverse_.remark(frame.owner->origin, has_tape ? "its state is stored at each step for the reverse pass"
                                         : frame.stored.empty()
                                             ? "its reverse pass recomputes the body and keeps no tape"
                                             : "its reverse pass reads what the forward pass stored");
  }
  Values loaded;
  for (const Value value : frame.stored) loaded.push_back(export_value(value));
  return loaded;
}

void Primals::leave() {
  const Frame& frame = frames_.back();
  if (frames_.size() > 1 || record_) {
    reverse_.at_position(frame.start, [&] {
      Prologue prologue(*this);
      const Values loaded = load_stored();
      prologue.bind_all(frame.stored, loaded);
      for (const auto& [inst, results] : frame.supplied) prologue.bind_all(inst->results, results);
      for (const Inst* inst : std::views::reverse(frame.recomputed)) prologue.rewrite(*inst);
      for (const Value value : frame.placeholders) reverse_.define(frame.stand_ins.at(value), prologue.map(value));
    });
  }
  frames_.pop_back();
}

}  // namespace ksc::ad
