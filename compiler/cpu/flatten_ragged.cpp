// See Note [Flat ragged tensors] in ir/ragged.h. Parameters of entries arrive flat, an accumulator shares the tables of
// its model, and a loop makes its rows in place:
//
//   ys = allocate n                             scalars = allocate offsets[n]
//   loop n { i:                                 loop n { i:
//     y = allocate size(index xs, i)      =>      y = segment scalars, i, offsets[i], offsets[i + 1] - offsets[i]
//     ...                                         ... }
//     store ys, i, freeze y }                   ragged (freeze scalars), offsets
//   freeze ys
//
// The offsets are those of `xs` here, and in general a prefix sum of the rows' sizes. Each flat tensor also keeps a
// boxed form, which dead-code removal drops unless a call, a branch, a record or the state of a loop takes it.
#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "cpu/passes.h"
#include "cpu/row_sizes.h"
#include "ir/ragged.h"
#include "ir/tensors.h"
#include "ir/walk.h"

namespace ksc::cpu {
namespace {

using namespace ir;

// A ragged tensor, or some row of one that is itself ragged.
struct Flat {
  Value scalars;
  Values offsets;
  Value sizes{};
  Value count{};  // It is that many rows of the first table,
  Value first = Value::integer(0);
  Value outer_row{};  // and lies in this row of the whole. Null for the whole.

  Values parts() const {
    Values all = {scalars};
    append(all, offsets);
    if (sizes) all.push_back(sizes);
    return all;
  }
};

// Whether an accumulator is only taken apart and frozen, and so needs no boxes.
bool is_only_indexed(Value ref, const Users& users) {
  return std::ranges::all_of(lookup(users, ref), [&](const Inst* user) {
    if (user == nullptr) return false;
    if (user->op == Op::kIndex) return user->result().type().is_dense() || is_only_indexed(user->result(), users);
    return user->op == Op::kSize || (user->op == Op::kFreeze && def_if(ref, Op::kZerosLike) != nullptr);
  });
}

// Whether the region makes the row. A branch may also pass on the iteration's own row of another tensor. Any other
// row is better shared than copied.
bool is_made_in(Value row, const Region& region, const Inst& loop, bool is_in_branch = false) {
  if (allocation_of(row, region) != nullptr) return true;
  const Inst* choice = def_if(row, Op::kIf);
  if (std::ranges::count(region.insts, choice) == 0)
    return is_in_branch && (row.is_constant() || find_model(row, loop));
  return std::ranges::all_of(choice->regions, [&](const Region& branch) {
    return is_made_in(branch.yields[choice->position_of(row)], branch, loop, true);
  });
}

// The store by which a loop makes each row of a new ragged tensor, if nothing else writes to that. Else null.
// Unless it `copies_rows`, one that only picks rows does not count.
const Inst* only_store(const Inst& allocation, const Users& users, bool copies_rows) {
  const Value ref = allocation.result();
  const std::vector<const Inst*> all = lookup(users, ref);
  if (!has_flat_form(ref.type()) || ragged_levels(ref.type()) > 1 || all.size() != 2 || all[0]->op != Op::kStore ||
      all[1]->op != Op::kFreeze)
    return nullptr;
  const Inst* loop = loop_of_index(all[0]->operands[1]);
  const bool fills_it = loop != nullptr && loop->count() == allocation.operands[0] && !loop->loop->is_conditional &&
                        loop->index().depth() == ref.depth() + 1 && std::ranges::count(loop->body().insts, all[0]) > 0;
  return fills_it && (copies_rows || is_made_in(all[0]->operands[2], loop->body(), *loop)) ? all[0] : nullptr;
}

// The rows of a ragged tensor of one level, if it is written out row by row, outside all loops and branches.
Values rows_of_literal(const Inst& freeze, const Users& users) {
  const Value ref = freeze.operands[0];
  if (def_if(ref, Op::kAllocate) == nullptr || ref.depth() > 0 || !has_flat_form(ref.type()) ||
      ragged_levels(ref.type()) > 1)
    return {};
  Values rows;
  for (const Inst* user : lookup(users, ref)) {
    if (user == &freeze) continue;
    if (user->op != Op::kStore || !user->operands[1].is_integer(std::ssize(rows)) || user->operands[2].depth() > 0)
      return {};
    rows.push_back(user->operands[2]);
  }
  return ref.def()->operands[0].is_integer(std::ssize(rows)) ? rows : Values();
}

class Flattener : public Rewriter {
 public:
  // No kernel can read boxes, so for a GPU even rows that exist already are laid out flat.
  Flattener(Builder& target, const Function& function, const Target& machine)
      : Rewriter(target), users_(find_users(function)), copies_rows_(machine.is_gpu) {}

  // The builder's parameters are the old ones, each whole or as its parts.
  Values run(const Region& body) {
    ValueSpan rest = builder.params();
    Values arguments;
    for (const Value param : body.params) {
      const bool is_whole = rest.front().type() == param.type();
      const ValueSpan parts = rest.first(is_whole ? 1 : flat_parts(param.type()).size());
      rest = rest.subspan(parts.size());
      arguments.push_back(is_whole ? parts.front() : define(param, from_parts(param.type(), parts)));
    }
    return splice(body, arguments);
  }

 private:
  Flat from_parts(Type type, ValueSpan parts) {
    const auto levels = static_cast<std::size_t>(ragged_levels(type));
    return {parts.front(), to_values(parts.subspan(1, levels)), parts.size() > 1 + levels ? parts.back() : Value(),
            builder.sub(builder.size(parts[1]), Value::integer(1))};
  }

  // Gives the boxed form.
  Value define(Value old, const Flat& flat) {
    flats_[old] = flat;
    return builder.emit({.op = Op::kRagged}, flat.parts(), old.type());
  }

  const Flat* flat_of(Value old) const {
    const auto found = flats_.find(old);
    return found != flats_.end() ? &found->second : nullptr;
  }

  // Rows.

  // The clamp changes nothing, but shows the facts that it is a size.
  Value as_size(Value integer) {
    return builder.max(builder.min(integer, Value::integer(kSizeLimit)), Value::integer(0));
  }

  Value start_of(const Flat& flat, Value position) {
    return builder.index(flat.offsets.front(), builder.add(flat.first, position));
  }

  Value size_of_row(const Flat& flat, Type row, Value position, int axis) {
    if (row.rank() == 1)
      return as_size(builder.sub(start_of(flat, builder.add(position, Value::integer(1))), start_of(flat, position)));
    const Value sizes = builder.mul(builder.add(flat.first, position), Value::integer(row.rank()));
    return as_size(builder.index(flat.sizes, builder.add(sizes, Value::integer(axis))));
  }

  Value segment(const Flat& flat, Type row, Value position) {
    Values operands = {flat.scalars, flat.outer_row ? flat.outer_row : position, start_of(flat, position)};
    for (int axis = 0; axis < row.rank(); ++axis) operands.push_back(size_of_row(flat, row, position, axis));
    return builder.emit({.op = Op::kSegment}, std::move(operands), row);
  }

  void visit_index(const Inst& index, Flat flat) {
    const Type row = index.result().type();
    const Value position = map(index.operands[1]);
    if (row.is_dense()) return bind(index.result(), segment(flat, row, position));
    flat.count = size_of_row(flat, row, position, 0);
    flat.first = start_of(flat, position);
    flat.offsets.erase(flat.offsets.begin());
    if (!flat.outer_row) flat.outer_row = position;
    flats_[index.result()] = flat;
    if (!row.is_ref) copy(index);
  }

  // Loops that make rows.

  Value measure_row(Value old_rows, Value position, int axis) {
    const Flat* flat = flat_of(old_rows);
    const Value rows = map(old_rows);
    const auto measure = [&] {
      return flat != nullptr ? size_of_row(*flat, old_rows.type().row(), position, axis)
                             : builder.size(builder.index(rows, position), axis);
    };
    const Value is_there =
        flat != nullptr ? builder.in_range(position, flat->count) : is_element(builder, rows, position);
    return choose(builder, is_there, measure, [] { return Value::integer(0); });
  }

  // Past the limit it stays there, and the scalars cannot be allocated.
  Value add_row(Value total, ValueSpan sizes) {
    const Value limit = Value::integer(2 * kSizeLimit);
    Value count = builder.min(sizes.front(), limit);
    for (const Value size : sizes.subspan(1)) {
      const Value factor = builder.min(size, limit);
      count = builder.mul(builder.min(count, builder.div(limit, builder.max(factor, Value::integer(1)))), factor);
    }
    return builder.min(builder.add(total, count), limit);
  }

  std::optional<Flat> sum_sizes(Value row, const Inst& loop) {
    const int rank = row.type().rank();
    const Type table = kInt.stacked(true);
    const Value count = as_size(map(loop.count()));
    const Value offsets = builder.zeros(Scalar::kInt, {builder.add(count, Value::integer(1))});
    const Value all_sizes = rank > 1 ? builder.allocate(table, {builder.mul(count, Value::integer(rank))}) : Value();
    bool are_known = true;
    const auto step = [&](Value index, ValueSpan total) {
      RowSizes ahead(builder, *this, loop, index, std::bind_front(&Flattener::measure_row, this));
      Values sizes;
      for (int axis = 0; axis < rank; ++axis) sizes.push_back(ahead.size(row, axis));
      are_known = std::ranges::count(sizes, Value()) == 0;
      if (!are_known) return Iteration{to_values(total)};
      const Value end = add_row(total.front(), sizes);
      builder.add_to(offsets, builder.add(index, Value::integer(1)), end);
      for (std::int64_t axis = 0; const Value size : all_sizes ? sizes : Values())
        builder.store(all_sizes, builder.add(builder.mul(index, Value::integer(rank)), Value::integer(axis++)), size);
      return Iteration{{end}};
    };
    const Value total = builder.loop(count, Values{Value::integer(0)}, step).front();
    if (!are_known) return std::nullopt;
    return Flat{builder.allocate(Type{row.type().scalar}.stacked(true), {total}),
                {builder.freeze(offsets)},
                all_sizes ? builder.freeze(all_sizes) : Value(),
                count};
  }

  Flat copy_rows(ValueSpan rows) {
    const Type row = rows.front().type();
    const Type table = kInt.stacked(true);
    const auto tabulate = [&](const Values& integers) {
      const Value ref = builder.allocate(table, {Value::integer(std::ssize(integers))});
      for (std::int64_t k = 0; const Value integer : integers) builder.store(ref, Value::integer(k++), integer);
      return builder.freeze(ref);
    };
    Values starts = {Value::integer(0)};
    Values all_sizes;
    for (const Value each : rows) {
      starts.push_back(add_row(starts.back(), builder.sizes(each)));
      append(all_sizes, builder.sizes(each));
    }
    const Value scalars = builder.allocate(Type{row.scalar}.stacked(true), {starts.back()});
    for (std::size_t k = 0; k < rows.size(); ++k) {
      Values operands = {scalars, Value::integer(static_cast<std::int64_t>(k)), starts[k]};
      append(operands, builder.sizes(rows[k]));
      fill(builder, builder.emit({.op = Op::kSegment}, std::move(operands), row.as_ref()), rows[k]);
    }
    return {builder.freeze(scalars),
            {tabulate(starts)},
            row.rank() > 1 ? tabulate(all_sizes) : Value(),
            Value::integer(std::ssize(rows))};
  }

  // A whole tensor of one level that has a row of these sizes for each iteration, and no others. Else null.
  const Flat* model_of(Value row, const Inst& loop) {
    const Value rows = find_model(row, loop);
    const Flat* model = rows ? flat_of(rows) : nullptr;
    const bool fits = model != nullptr && !model->outer_row && model->offsets.size() == 1 &&
                      builder.facts().canonical(model->count) == map(loop.count());
    return fits ? model : nullptr;
  }

  // Where the rows of a new tensor will lie, if that can be found before the loop runs.
  std::optional<Flat> lay_out(Value row, const Inst& loop) {
    const Flat* model = model_of(row, loop);
    if (model == nullptr) return sum_sizes(row, loop);
    Flat flat = *model;
    flat.scalars = builder.allocate(Type{row.type().scalar}.stacked(true), {builder.size(model->scalars)});
    return flat;
  }

  // Has the region make the row in the segment, or else copy it there.
  void place(Value row, const Region& region, Value segment) {
    const Inst* made = allocation_of(row, region);
    if (made != nullptr && destinations_.try_emplace(made, segment).second) return;
    const Inst* choice = def_if(row, Op::kIf);
    if (std::ranges::count(region.insts, choice) == 0) return void(copies_[&region].emplace_back(segment, row));
    for (const Region& branch : choice->regions) place(branch.yields[choice->position_of(row)], branch, segment);
  }

  Values splice(const Region& region, ValueSpan arguments) override {
    for (const Inst* store : stores_[&region]) {
      const Value row = store->operands[2];
      if (const Flat* flat = flat_of(store->operands[0]))
        place(row, region, segment(*flat, row.type().as_ref(), arguments.front()));
    }
    const Values yields = Rewriter::splice(region, arguments);
    for (const auto& [segment, row] : copies_[&region]) fill(builder, segment, map(row));
    return yields;
  }

  // An allocation waits for the loop that fills it, since the sizes may need all that comes before that. A loop that
  // compares the sizes of all rows shows two tables to be one.
  void visit_loop(const Inst& loop) {
    for (const Inst* store : stores_[&loop.body()]) {
      const Value ref = store->operands[0];
      const std::optional<Flat> flat = lay_out(store->operands[2], loop);
      flat ? void(flats_[ref] = *flat) : copy(*ref.def());
    }
    copy(loop);
    if (builder.depth() > 0 || loop.loop->is_conditional) return;
    for (const Inst* inst : loop.body().insts) {
      // Any other check would die with the loop.
      const Inst* equal =
          inst->op == Op::kCheck && is_binding(inst->failure) ? def_if(inst->operands[0], Prim::kEq) : nullptr;
      if (equal != nullptr)
        share_offsets(offsets_behind(equal->operands[0], loop), offsets_behind(equal->operands[1], loop));
    }
  }

  // The table that the loop goes through, if the Integer is the length of its row in each iteration. Else null.
  Value offsets_behind(Value length, const Inst& loop) {
    const Inst* size = def_if(length, Op::kSize);
    const Flat* flat = size != nullptr ? model_of(size->operands[0], loop) : nullptr;
    return flat != nullptr && !flat->sizes ? flat->offsets.front() : Value();
  }

  // For the rest of the function, of two tables that a loop has checked to be equal.
  void share_offsets(Value first, Value second) {
    if (!first || !second) return;
    for (auto& [old, flat] : flats_) std::ranges::replace(flat.offsets, second, first);
  }

  void visit_allocation(const Inst& inst) {
    if (const auto given = destinations_.find(&inst); given != destinations_.end()) {
      if (inst.op == Op::kZeros) clear(builder, given->second);
      return bind(inst.result(), given->second);
    }
    const Inst* store = only_store(inst, users_, copies_rows_);
    store != nullptr ? stores_[&loop_of_index(store->operands[1])->body()].push_back(store) : copy(inst);
  }

  void visit(const Inst& inst) override {
    if (inst.op == Op::kLoop) return visit_loop(inst);
    if (inst.op == Op::kAllocate || inst.op == Op::kZeros) return visit_allocation(inst);
    const Flat* known = inst.operands.empty() ? nullptr : flat_of(inst.operands[0]);
    if (known == nullptr && copies_rows_ && inst.op == Op::kFreeze) {
      if (const Values rows = rows_of_literal(inst, users_); !rows.empty())
        flats_[inst.result()] = copy_rows(map_all(rows));
    }
    if (known == nullptr) return copy(inst);
    Flat flat = *known;
    if (inst.op == Op::kIndex) return visit_index(inst, flat);
    if (inst.op == Op::kSize) return bind(inst.result(), flat.count);
    if (inst.op == Op::kFreeze) {
      flat.scalars = builder.freeze(flat.scalars);
      bind(inst.result(), define(inst.result(), flat));
    } else if (inst.op == Op::kZerosLike && !flat.outer_row && is_only_indexed(inst.result(), users_)) {
      flat.scalars = builder.zeros(flat.scalars.type().scalar, {builder.size(flat.scalars)});
      flats_[inst.result()] = flat;
    } else if (inst.op != Op::kStore) {
      copy(inst);
    }
  }

  const Users users_;
  const bool copies_rows_;
  ValueMap<Flat> flats_;
  std::map<const Region*, std::vector<const Inst*>> stores_;              // Of whole rows, by the bodies of loops.
  std::map<const Inst*, Value> destinations_;                             // For the allocations of rows.
  std::map<const Region*, std::vector<std::pair<Value, Value>>> copies_;  // Into a segment, from an old row.
};

std::vector<Type> flat_params(const std::vector<Type>& params) {
  std::vector<Type> flat;
  for (const Type type : params)
    std::ranges::copy(has_flat_form(type) ? flat_parts(type) : std::vector{type}, std::back_inserter(flat));
  return flat;
}

}  // namespace

bool flatten_ragged(const Unit& unit) {
  bool changed = false;
  const auto makes_rows = [](const Inst& inst) {
    return inst.op == Op::kAllocate && has_flat_form(inst.result().type());
  };
  for (const FunctionId id : unit.functions) {
    Function& function = unit.module[id];
    const bool takes_rows = unit.graph.is_entry(id) && std::ranges::any_of(function.params, has_flat_form);
    if (!takes_rows && !contains(function.body, makes_rows)) continue;
    if (takes_rows) function.params = flat_params(function.params);
    replace_body(unit.module, id,
                 [&](Builder& builder) { return Flattener(builder, function, unit.target).run(function.body); });
    changed = true;
  }
  return changed;
}

}  // namespace ksc::cpu
