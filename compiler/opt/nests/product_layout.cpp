// From loops and indices to sizes and strides.
//
// Several loops may play one part, as those of a double sum do. They count as one where each goes on in memory from
// where the next left off, which only the run may know. Otherwise the outer one repeats the product.
#include <algorithm>
#include <ranges>

#include "ir/product.h"
#include "ir/tensors.h"
#include "opt/nests/product_nest.h"

namespace ksc::opt {
namespace {

using namespace ir;

// Loops of the old nest, each with how often to run it.
using Repeats = std::vector<std::pair<const Inst*, Value>>;

// Goes through the old nest's positions. A loop that it has not entered stands at its first iteration.
class Cursor {
 public:
  explicit Cursor(const ProductNest& nest) : nest_(nest), builder_(nest.builder) {}

  void repeat(std::span<const Repeats::value_type> repeats, const std::function<void()>& body) {
    if (repeats.empty()) return body();
    const auto once = [&](Value index) {
      indices_[repeats.front().first->index()] = index;
      repeat(repeats.subspan(1), body);
    };
    const Value count = repeats.front().second;
    count.is_integer(1) ? once(Value::integer(0)) : for_each(builder_, count, once);
  }

  Value at(Value position) const {
    if (!nest_.holds(position)) return nest_.outside.map(position);
    if (position.def() == nullptr) return indices_.contains(position) ? indices_.at(position) : Value::integer(0);
    Values operands;
    for (const Value operand : position.def()->operands) operands.push_back(at(operand));
    return builder_.scalar(position.def()->prim, std::move(operands));
  }

  Value offset(const Access& access) const {
    Value flat = Value::integer(0);
    for (int axis = 0; const Value position : access.positions)
      flat = builder_.add(builder_.mul(flat, builder_.size(access.tensor, axis++)), at(position));
    return flat;
  }

  // Needs: it has not entered the loop.
  Value stride(const Access& access, const Inst& loop) const {
    Cursor next = *this;
    next.indices_[loop.index()] = Value::integer(1);
    const Value first = offset(access);
    return builder_.sub(next.offset(access), first);
  }

 private:
  const ProductNest& nest_;
  Builder& builder_;
  ValueMap<Value> indices_;
};

// Takes the rows that stay the same throughout a product, which shows threads what is theirs alone.
Access take_rows(const ProductNest& nest, const Cursor& cursor, Access access, const Parts& parts) {
  const auto is_fixed = [&](Value position) {
    return std::ranges::none_of(parts.all(), [&](const Inst* loop) { return nest.depends(position, *loop); });
  };
  for (Values& at = access.positions; at.size() > 1 && is_fixed(at.front()); at.erase(at.begin()))
    access.tensor = nest.builder.index(access.tensor, cursor.at(at.front()));
  return access;
}

// The size of a part, in which its loops count for as long as they go on from each other in all the matrices.
Value join(const ProductNest& nest, const Cursor& cursor, const Loops& part, std::span<const Access> matrices,
           Repeats& repeats) {
  Builder& builder = nest.builder;
  Value size = nest.count(*part.back());
  Value goes_on = Value::boolean(true);
  for (const Inst* loop : part | std::views::reverse | std::views::drop(1)) {
    for (const Access& matrix : matrices) {
      const Value extent = builder.mul(size, cursor.stride(matrix, *part.back()));
      goes_on = builder.both(goes_on, builder.eq(cursor.stride(matrix, *loop), extent));
    }
    size = builder.select(goes_on, builder.mul(size, nest.count(*loop)), size);
    repeats.emplace_back(loop, builder.select(goes_on, Value::integer(1), nest.count(*loop)));
  }
  return size;
}

void emit_one_of_batch(const ProductNest& nest, const Cursor& first, const ProductTerm& term, const Parts& parts,
                       std::array<Access, 3> matrices) {
  for (Access& access : matrices) access = take_rows(nest, first, access, parts);
  Repeats repeats;
  Product product{.rows = join(nest, first, parts.rows, matrices, repeats),
                  .columns = join(nest, first, parts.columns, matrices, repeats),
                  .inner = join(nest, first, parts.inner, matrices, repeats),
                  .is_negated = term.is_negated,
                  .is_guarded = term.is_guarded};
  Cursor cursor = first;
  const auto matrix = [&](const Access& access, const Loops& rows, const Loops& columns) {
    return Matrix{access.tensor, cursor.offset(access), first.stride(access, *rows.back()),
                  first.stride(access, *columns.back())};
  };
  cursor.repeat(repeats, [&] {
    product.total = matrix(matrices[0], parts.rows, parts.columns);
    product.left = matrix(matrices[1], parts.rows, parts.inner);
    product.right = matrix(matrices[2], parts.inner, parts.columns);
    nest.builder.emit(product.attributes(), product.operands(), std::span<Type>());
  });
}

Repeats in_full(const ProductNest& nest, const Loops& loops) {
  Repeats repeats;
  for (const Inst* loop : loops) repeats.emplace_back(loop, nest.count(*loop));
  return repeats;
}

}  // namespace

Loops loops_moving(const ProductNest& nest, const Path& path, ValueSpan values) {
  Loops loops = loops_of(path);
  std::erase_if(loops, [&](const Inst* loop) {
    return std::ranges::none_of(values, [&](Value value) { return nest.depends(value, *loop); });
  });
  return loops;
}

bool suits(const ProductNest& nest, const Access& access, const Parts& parts) {
  const Values& at = access.positions;
  const auto axis_of = [&](const Inst* loop) {
    return std::ranges::find_if(at, [&](Value position) { return nest.depends(position, *loop); });
  };
  const auto breaks = [&](const Inst* outer, const Inst* inner) {
    const auto axis = axis_of(inner);
    return axis != axis_of(outer) && (axis == at.end() || axis - axis_of(outer) != 1 || *axis != inner->index());
  };
  const auto is_unbroken = [&](const Loops& part) { return std::ranges::adjacent_find(part, breaks) == part.end(); };
  const auto is_regular = [&](Value position) { return is_affine(position, parts.all(), nest.loop, nest.depends); };
  return is_unbroken(parts.rows) && is_unbroken(parts.columns) && is_unbroken(parts.inner) &&
         std::ranges::all_of(at, is_regular);
}

// A part takes in each loop like its own, if the total allows it and so would operands that were made into tensors.
Parts find_parts(const ProductNest& nest, const Path& path, const ProductTerm& term, const Access& total) {
  const auto kind = [&](const Inst* loop) {
    const auto moves = [&](Value value) { return nest.depends(value, *loop); };
    return std::tuple(moves(term.left), moves(term.right), std::ranges::any_of(total.positions, moves));
  };
  const auto as_tensor = [&](Value operand) { return element_of({{}, loops_moving(nest, path, {&operand, 1})}); };
  Parts parts{{term.rows}, {term.columns}, {term.inner}};
  for (Loops* part : {&parts.rows, &parts.columns, &parts.inner}) {
    const Loops alone = std::exchange(*part, loops_of(path));
    std::erase_if(*part, [&](const Inst* loop) { return kind(loop) != kind(alone.front()); });
    const auto allows = [&](const Access& access) { return suits(nest, access, parts); };
    if (!allows(total) || !allows(as_tensor(term.left)) || !allows(as_tensor(term.right))) *part = alone;
  }
  return parts;
}

void emit_products(const ProductNest& nest, const Path& path, const ProductTerm& term, const Parts& parts,
                   const std::array<Access, 3>& matrices) {
  Loops batch = loops_of(path);
  std::erase_if(batch, [&](const Inst* loop) { return std::ranges::count(parts.all(), loop) > 0; });
  Cursor cursor(nest);
  cursor.repeat(in_full(nest, batch), [&] { emit_one_of_batch(nest, cursor, term, parts, matrices); });
}

void add_where_in_range(const ProductNest& nest, const NestSplitter::Table& table, const Access& target) {
  Builder& builder = nest.builder;
  const Value tensor = builder.freeze(table.tensor);
  Cursor cursor(nest);
  cursor.repeat(in_full(nest, table.loops), [&] {
    Value addend = tensor;
    for (const Inst* loop : table.loops) addend = builder.index(addend, cursor.at(loop->index()));
    Value row = target.tensor;
    for (const Value position : ValueSpan(target.positions).first(target.positions.size() - 1))
      row = builder.index(row, cursor.at(position));
    const Value position = cursor.at(target.positions.back());
    builder.when(is_element(builder, row, position), [&] { builder.add_to(row, position, addend); });
  });
}

}  // namespace ksc::opt
