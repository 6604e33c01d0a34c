// A tensor of tensors as offsets into one run of scalars, in any space.
#pragma once

#include "ks/detail/boxes.h"

namespace ks::detail {

// Where the rows of one level lie among the rows of the next, or among the scalars. It is in the host's memory.
struct RowTable {
  Array<Int, 1> offsets;  // Of each row, from 0, and then of the end.
  Array<Int, 1> sizes;    // Of each row in turn, if rows have several axes.
};

// It can be read as an array of type `Boxed` can.
template <class Boxed>
struct Packed {
  using Space = typename Boxed::Space;
  using Element = typename Boxed::Element;
  static constexpr int kRank = Boxed::kRank;
  static constexpr int kTables = Flat<Element>::kLevels;

  Int size[kRank] = {};
  RowTable tables[kTables] = {};
  Dense<Boxed, 1> scalars = {};
  Int first = 0;  // Its first row in the table. A row of a deeper tensor shares that one's tables and scalars.

  Int count() const {
    Int product = 1;
    for (const Int each : size) product *= each;
    return product;
  }
  bool is_whole() const { return count() + 1 == tables[0].offsets.size[0]; }

  auto at(Int position) const {
    const Int row = first + position;
    const Int start = tables[0].offsets.at(row);
    Int sizes[Element::kRank] = {tables[0].offsets.at(row + 1) - start};
    for (int axis = 0; Element::kRank > 1 && axis < Element::kRank; ++axis)
      sizes[axis] = tables[0].sizes.at(row * Element::kRank + axis);
    if constexpr (kTables == 1) {
      return scalars.part(start, sizes);
    } else {
      Packed<Element> rows{.scalars = scalars, .first = start};
      for (int axis = 0; axis < Element::kRank; ++axis) rows.size[axis] = sizes[axis];
      for (int level = 1; level < kTables; ++level) rows.tables[level - 1] = tables[level];
      return rows;
    }
  }

  // The parts that generated code takes with the scalars. Needs: it is whole.
  auto offsets(int level) const { return Space::mirror(tables[level].offsets); }
  auto row_sizes() const { return Space::mirror(tables[kTables - 1].sizes); }

  // The scalars of its own rows.
  auto run() const {
    Int start = first;
    Int end = first + count();
    for (const RowTable& table : tables) {
      start = table.offsets.at(start);
      end = table.offsets.at(end);
    }
    return scalars.part(start, {end - start});
  }

  // The same rows over other scalars, which may be in another space.
  template <class Scalars>
  auto over(const Scalars& others) const {
    Packed<typename Flat<Boxed>::template In<typename Scalars::Space>> rows{.scalars = others, .first = first};
    for (int axis = 0; axis < kRank; ++axis) rows.size[axis] = size[axis];
    for (int level = 0; level < kTables; ++level) rows.tables[level] = tables[level];
    return rows;
  }
};

// From the tables of offsets, from the outside in, and then any table of the innermost rows' sizes.
template <class Boxed, class Scalars, class... Tables>
Packed<Boxed> from_parts(const Scalars& scalars, const Tables&... tables) {
  constexpr int kTables = Packed<Boxed>::kTables;
  const Array<Int, 1> all[kTables + 1] = {on_host(tables)...};
  Packed<Boxed> rows{.size = {all[0].size[0] - 1}, .scalars = scalars};
  for (int level = 0; level < kTables; ++level) rows.tables[level].offsets = all[level];
  rows.tables[kTables - 1].sizes = all[kTables];
  return rows;
}

// The sizes along the first row of each level. Those under a level with no rows are left as they are.
template <class Tensor>
void first_sizes(const Tensor& tensor, Int* sizes) {
  for (int axis = 0; axis < Tensor::kRank; ++axis) sizes[axis] = tensor.size[axis];
  if constexpr (AnyArray<typename Tensor::Element>) {
    if (tensor.count() > 0) first_sizes(tensor.at(0), sizes + Tensor::kRank);
  }
}

// Calls `visit` with the dense runs of the tensor's scalars, in order.
template <class Tensor, class Visit>
void for_each_run(const Tensor& tensor, const Visit& visit) {
  if constexpr (requires { tensor.run(); }) {
    visit(tensor.run());
  } else if constexpr (AnyArray<typename Tensor::Element>) {
    for (Int k = 0; k < tensor.count(); ++k) for_each_run(tensor.at(k), visit);
  } else {
    visit(tensor.part(0, {tensor.count()}));
  }
}

template <class Target, class Tensor>
void copy_scalars(const Target& target, const Tensor& tensor) {
  Int done = 0;
  for_each_run(tensor, [&](const auto& run) {
    copy_elements(target.part(done, run.size), run);
    done += run.size[0];
  });
}

// All of them in one run. Only boxes are copied for that.
template <class Tensor>
Dense<Tensor, 1> scalars_of(const Tensor& tensor, const char* where) {
  Dense<Tensor, 1> scalars;
  if constexpr (Flat<Tensor>::kLevels > 1 && requires { tensor.write(); }) {
    Int count = 0;
    for_each_run(tensor, [&](const auto& run) { count += run.size[0]; });
    scalars = allocate_as<Dense<Tensor, 1>>({count}, where);
    copy_scalars(scalars, tensor);
  } else {
    for_each_run(tensor, [&](const auto& run) { scalars = run; });
  }
  return scalars;
}

// Calls `visit(level, sizes, rank)` for each row at each level that the source would have as a `Boxed`.
template <class Boxed, class Source, class Visit>
void for_each_row(const Source& source, const Visit& visit, int level = 0) {
  using Row = typename Boxed::Element;
  if constexpr (AnyArray<Row>) {
    Int count = 1;
    for (int axis = 0; axis < Boxed::kRank; ++axis) count *= source.size[axis];
    for (Int k = 0; k < count; ++k) {
      const auto& row = row_of<Boxed::kRank>(source, k);
      Int sizes[Flat<Row>::kAxes] = {};
      first_sizes(row, sizes);
      visit(level, sizes, Row::kRank);
      for_each_row<Row>(row, visit, level + 1);
    }
  }
}

// A whole one. Needs: the source is rectangular wherever `Boxed` is dense.
template <class Boxed, class Source>
Packed<Boxed> pack(const Source& source, const char* where) {
  if constexpr (__is_same(Source, Packed<Boxed>)) {
    if (source.is_whole()) return source;
  }
  constexpr int kTables = Packed<Boxed>::kTables;
  Int rows[kTables] = {};
  Int sizes[kTables] = {};
  for_each_row<Boxed>(source, [&](int level, const Int*, int rank) {
    ++rows[level];
    sizes[level] += rank > 1 ? rank : 0;
  });

  Packed<Boxed> packed{.scalars = scalars_of(source, where)};
  for (int axis = 0; axis < Boxed::kRank; ++axis) packed.size[axis] = source.size[axis];
  Int* last_offset[kTables];
  Int* next_size[kTables];
  for (int level = 0; level < kTables; ++level) {
    RowTable& table = packed.tables[level];
    table = {allocate<Int>({rows[level] + 1}, where), allocate<Int>({sizes[level]}, where)};
    *(last_offset[level] = table.offsets.data) = 0;
    next_size[level] = table.sizes.data;
  }
  for_each_row<Boxed>(source, [&](int level, const Int* row, int rank) {
    Int count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= row[axis];
    for (int axis = 0; rank > 1 && axis < rank; ++axis) *next_size[level]++ = row[axis];
    last_offset[level][1] = last_offset[level][0] + count;
    ++last_offset[level];
  });
  return packed;
}

}  // namespace ks::detail
