// Matrix products of any strides.
//
// The left operand is taken a slab at a time, which stays in the second-level cache. A narrow panel of the right one is
// packed just before it is needed, and meets every row of the slab. Meanwhile the next panel is fetched, so weights
// that come from memory cost little even for a few rows.
//
// The order in which an element's terms are added depends on the operands alone, so threads change no bit.
#pragma once

#include "ks/detail/array.h"
#include "ks/detail/contraction.h"
#include "ks/detail/interrupt.h"
#include "ks/detail/products/kernels.h"
#include "ks/detail/products/pack.h"
#include "ks/detail/products/trim.h"
#include "ks/detail/threads.h"

namespace ks::detail {
inline namespace KS_TARGET {

inline Int pieces_of(Int count, Int length) { return (count + length - 1) / length; }
// The length, a multiple of `step`, that cuts `count` into about that many equal pieces.
inline Int even_length(Int count, Int pieces, Int step) { return pieces_of(count, pieces * step) * step; }

template <class T>
void add_slab(Product<T> p) {
  // An operand is packed only if it is then read often, and lies so far apart that it would fit the cache badly.
  constexpr Int kFewestColumnsToPack = 256;
  constexpr Int kFewestRowsToPack = 3 * kBlockRows;
  constexpr Int kCacheWayBytes = 4096;
  constexpr Int kAliasedBytes = 1024;
  // Terms that lie so far apart share a few sets of the cache, and each is a miss.
  const bool terms_alias = p.left.row_stride == 1 && p.left.column_stride * Int{sizeof(T)} % kAliasedBytes == 0;
  const bool packs_left =
      (terms_alias && p.columns >= kPanelWidth<T>) ||
      (p.columns >= kFewestColumnsToPack &&
       (kPacksContiguousRows || p.left.column_stride != 1 || p.left.row_stride * Int{sizeof(T)} % kCacheWayBytes == 0));
  const bool packs_right =
      p.right.column_stride != 1 ||
      (p.rows >= kFewestRowsToPack && p.inner * abs(p.right.row_stride) * Int{sizeof(T)} > kSlabBytes);
  check_interrupt();
  ArenaScope arena;
  if (packs_left) {
    const Int stride = (pieces_of(p.inner, kPanelWidth<T>) | 1) * kPanelWidth<T>;
    p.left = pack(allocate<T, 2>(arena, {p.rows, stride}, p.where).data, stride, p.left, p.rows, p.inner);
  }
  T* const packed = allocate<T, 2>(arena, {p.inner, kPanelWidth<T>}, p.where).data;
  const Int fetches = pieces_of(p.rows, kBlockRows) * pieces_of(p.inner, kTermsPerFetch);
  for (Int column = 0; column < p.columns; column += kPanelWidth<T>) {
    Product<T> panel = p.some_columns(column, min(kPanelWidth<T>, p.columns - column));
    if (packs_right || panel.columns % kLanes<T> != 0)
      panel.right = pack(packed, kPanelWidth<T>, panel.right, p.inner, panel.columns);
    const Int rest = p.columns - column - panel.columns;
    add_panel<kBlockRegisters>(panel, Prefetcher(p.right.from(0, rest > 0 ? column + panel.columns : 0), p.inner,
                                                 min(kPanelWidth<T>, rest), fetches));
  }
}

template <class T>
void add_slabs(const Product<T>& p) {
  const Int terms = even_length(p.inner, pieces_of(p.inner, kMostTerms), kLanes<T>);
  const Int most_rows = kSlabBytes / Int{sizeof(T)} / max(terms, kMostTerms / 4);
  const Int rows = even_length(p.rows, pieces_of(p.rows, most_rows), kBlockRows);
  for (Int row = 0; row < p.rows; row += rows) {
    for (Int k = 0; k < p.inner; k += terms)
      add_slab(p.some_rows(row, min(rows, p.rows - row)).some_terms(k, min(terms, p.inner - k)));
  }
}

template <class T>
void add_product_on_threads(const Product<T>& p) {
  constexpr Int kLongestTile = 512;
  constexpr Int kLeastWorkPerLine = 1024;
  constexpr Int kLeastWork = 1 << 22;
  // A short one is cut between panels, which costs one thread nothing.
  const bool is_short = max(p.rows, p.columns) <= kLongestTile;
  const bool cuts_columns = is_short || p.columns > p.rows;
  const Int count = cuts_columns ? p.columns : p.rows;
  const Int work_per_line = (cuts_columns ? p.rows : p.columns) * p.inner;
  if (work_per_line < (is_short ? kLeastWork / count : kLeastWorkPerLine)) return add_slabs(p);
  const Int length =
      even_length(count, 2 * pieces_of(count, 2 * kLongestTile), cuts_columns ? kPanelWidth<T> : kBlockRows);
  for_chunks(pieces_of(count, length), true, [=](Int tile) {
    const Int first = tile * length;
    const Int taken = min(length, count - first);
    add_slabs(cuts_columns ? p.some_columns(first, taken) : p.some_rows(first, taken));
  });
}

template <class T>
[[gnu::noinline]] void add_product(const Product<T>& given) {
  if (given.rows <= 0 || given.columns <= 0) return;
  if (given.inner <= 0) return add_product_plainly(given);
  const auto is_dots = [](const Product<T>& p) {
    return p.columns == 1 && p.left.column_stride == 1 && p.right.row_stride == 1 && p.inner >= kLanes<T>;
  };
  const auto has_proper_rows = [](const Product<T>& p) {
    return p.total.column_stride == 1 && (p.total.row_stride >= p.columns || p.rows == 1);
  };
  const Product<T> other = given.transposed();
  if (is_dots(given) || is_dots(other)) return add_dot_products(is_dots(given) ? given : other);
  const Product<T>& p = has_proper_rows(other) && (given.columns == 1 || !has_proper_rows(given)) ? other : given;
  has_proper_rows(p) ? add_product_on_threads(p) : add_product_plainly(p);
}

template <class T>
[[gnu::noinline]] void contract(T* total, const T* left, const T* right, std::initializer_list<Axis> axes, T scale,
                                Guard guard, bool is_stored, const char* where) {
  const Contraction c(axes.begin(), axes.size());
  c.for_each_product([&](Offsets start) {
    add_product(trim<T>({{total + start.total, c.rows.strides.total, c.columns.strides.total},
                         {left + start.left, c.rows.strides.left, c.terms.strides.left},
                         {right + start.right, c.terms.strides.right, c.columns.strides.right},
                         c.rows.count,
                         c.columns.count,
                         c.terms.count,
                         scale,
                         guard,
                         is_stored,
                         where}));
  });
}

}  // namespace KS_TARGET
}  // namespace ks::detail
