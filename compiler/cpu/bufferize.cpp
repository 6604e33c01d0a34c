#include <algorithm>
#include <utility>

#include "cpu/passes.h"
#include "ir/rewriter.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

class Bufferizer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  // Whether the instruction that makes the tensor can be told where to put it.
  static bool takes_destination(Value tensor) {
    if (stacked_yield(tensor) || def_if(tensor, Op::kLiteral) != nullptr) return true;
    if (def_if(tensor, Op::kIf) != nullptr) return true;
    const Inst* freeze = def_if(tensor, Op::kFreeze);
    return freeze != nullptr && is_dense_allocation(freeze->operands[0].def());
  }
  static bool is_dense_allocation(const Inst* inst) {
    return inst != nullptr &&
           (inst->op == Op::kZeros || (inst->op == Op::kAllocate && inst->result().type().is_dense()));
  }

  // Asks for a tensor of the region about to be copied to be made in `ref`.
  void offer(Value tensor, Value ref) {
    if (tensor.depth() != builder.depth() || !takes_destination(tensor) || tensor.type() != ref.type().as_ref(false))
      return;
    const Inst* freeze = def_if(tensor, Op::kFreeze);
    destinations_.try_emplace(freeze != nullptr ? freeze->operands[0] : tensor, ref);
  }

  Value storage_for(Value tensor, Values sizes) {
    const Value given = lookup(destinations_, tensor);
    return given ? given : builder.allocate(tensor.type(), std::move(sizes));
  }

  // Whether each iteration adds to only a few elements of a row of zeros, whose length is open. Cleared just before,
  // the row would make those additions wait, and would keep the loop out of lanes.
  static bool is_cleared_ahead(Value stack, const Inst& loop) {
    const Inst* freeze = def_if(stacked_yield(stack), Op::kFreeze);
    const Inst* zeros = freeze != nullptr ? def_if(freeze->operands[0], Op::kZeros) : nullptr;
    const auto is_open = [](const Inst& inst) { return inst.loop && !inst.count().is_constant(); };
    return zeros != nullptr && stack.type().is_dense() && stack.type().scalar == Scalar::kFloat &&
           !zeros->operands.back().is_constant() && !contains(loop.body(), is_open);
  }

  void visit_loop(const Inst& loop) {
    const Value count = map(loop.count());
    Values refs;
    for (std::size_t k = 0; const Output& output : loop.loop->outputs) {
      Values sizes = {count};
      append(sizes, map_all(output.row_sizes));
      const Value result = loop.output_results()[k++];
      if (output.combine != Combine::kStack) {
        refs.emplace_back();
      } else if (!destinations_.contains(result) && is_cleared_ahead(result, loop)) {
        cleared_.insert(refs.emplace_back(builder.zeros(Scalar::kFloat, std::move(sizes))));
      } else {
        refs.push_back(storage_for(result, std::move(sizes)));
      }
    }
    const auto body = [&](Value index, ValueSpan carried) {
      for (std::size_t k = 0; k < refs.size(); ++k) {
        if (refs[k] && refs[k].type().rank() > 1) offer(loop.output_yields()[k], builder.index(refs[k], index));
      }
      const Iteration old = iterate(loop, index, carried);
      Iteration iteration{.next = old.next, .proceed = old.proceed, .combiner = old.combiner};
      for (std::size_t k = 0; k < refs.size(); ++k)
        refs[k] ? store_row(builder, refs[k], index, old.yields[k]) : iteration.add(old.yields[k], old.outputs[k]);
      return iteration;
    };
    const Values results = copy_loop(loop, body);
    auto next = results.begin();
    for (std::size_t k = 0; k < loop.results.size(); ++k) {
      const Value ref = k < loop.carried_count() ? Value() : refs[k - loop.carried_count()];
      bind(loop.results[k], ref ? builder.freeze(ref) : *next++);
    }
  }

  // The sizes of a dense tensor, if they are constants that show in how it is made.
  static std::optional<Values> constant_sizes(Value tensor) {
    const Inst* def = tensor.def();
    if (def == nullptr || !tensor.type().is_dense() || !takes_destination(tensor) || def->op == Op::kIf)
      return std::nullopt;
    Values sizes = {def->op == Op::kLiteral ? Value::integer(std::ssize(def->operands)) : def->operands[0]};
    if (def->op == Op::kLiteral && tensor.type().axes > 1) return std::nullopt;
    if (def->op == Op::kFreeze) sizes = def->operands[0].def()->operands;
    if (def->op == Op::kLoop)
      append(sizes, def->loop->outputs[def->position_of(tensor) - def->carried_count()].row_sizes);
    return std::ranges::all_of(sizes, &Value::is_constant) ? std::optional(sizes) : std::nullopt;
  }

  // Both branches write to one place where they can, which masks can express and a choice of tensors cannot.
  void visit_branches(const Inst& inst) {
    Values refs;
    for (std::size_t k = 0; k < inst.results.size(); ++k) {
      refs.push_back(lookup(destinations_, inst.results[k]));
      if (refs.back() || !inst.results[k].type().is_tensor()) continue;
      const Value first = inst.regions[0].yields[k];
      const Value second = inst.regions[1].yields[k];
      const auto sizes = constant_sizes(first);
      if (sizes && sizes == constant_sizes(second) && std::min(first.depth(), second.depth()) > builder.depth())
        refs.back() = builder.allocate(first.type(), *sizes);
    }
    const auto branch = [&](const Region& region) {
      for (std::size_t k = 0; k < refs.size(); ++k) {
        if (refs[k]) offer(region.yields[k], refs[k]);
      }
      Values rest;
      for (std::size_t k = 0; const Value yield : splice(region, {})) {
        refs[k] ? fill(builder, refs[k], yield) : rest.push_back(yield);
        ++k;
      }
      return rest;
    };
    const Values results = builder.branch(
        map(inst.operands[0]), [&] { return branch(inst.regions[0]); }, [&] { return branch(inst.regions[1]); });
    auto next = results.begin();
    for (std::size_t k = 0; k < refs.size(); ++k) bind(inst.results[k], refs[k] ? builder.freeze(refs[k]) : *next++);
  }

  // The elements of a row that is itself a literal go straight to their places.
  void store_rows(Value ref, const Inst& literal) {
    for (std::int64_t k = 0; const Value row : literal.operands) {
      const Value position = Value::integer(k++);
      const Inst* inner = ref.type().is_dense() && row.type().axes == 1 ? def_if(row, Op::kLiteral) : nullptr;
      inner != nullptr ? store_rows(builder.index(ref, position), *inner) : store_row(builder, ref, position, map(row));
    }
  }

  void visit_literal(const Inst& literal) {
    const Values rows = map_all(literal.operands);
    Values sizes = {Value::integer(std::ssize(rows))};
    if (literal.result().type().rank() > 1) append(sizes, builder.sizes(rows.front()));
    const Value ref = storage_for(literal.result(), std::move(sizes));
    store_rows(ref, literal);
    bind(literal.result(), builder.freeze(ref));
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kIf) return visit_branches(inst);
    if (inst.op == Op::kLiteral) return visit_literal(inst);
    const Value given = is_dense_allocation(&inst) ? lookup(destinations_, inst.result()) : Value();
    if (!given) return copy(inst);
    if (inst.op == Op::kZeros && !cleared_.contains(root_of(given))) clear(builder, given);
    bind(inst.result(), given);
  }

  ValueMap<Value> destinations_;
  ValueSet cleared_;
};

// A caller takes a tensor of tensors however it is stored.
bool unbox_results(Function& entry) {
  for (Value& yield : entry.body.yields) yield = without_rebox(yield);
  const std::vector<Type> declared = std::exchange(entry.results, types_of(entry.body.yields));
  return declared != entry.results;
}

}  // namespace

bool bufferize(const Unit& unit) {
  bool changed = false;
  const auto makes_tensor = [](const Inst& inst) { return inst.op == Op::kLoop || inst.op == Op::kLiteral; };
  for (const FunctionId id : unit.functions) {
    if (contains(unit.module[id].body, makes_tensor)) {
      rewrite_function<Bufferizer>(unit.module, id);
      changed = true;
    }
    if (unit.graph.is_entry(id)) changed |= unbox_results(unit.module[id]);
  }
  return changed;
}

}  // namespace ksc::cpu
