#pragma once

#include "ks/detail/products/product.h"
#include "ks/detail/target.h"

namespace ks::detail {

// Asks for the cache lines of a matrix, a few at a time.
class Prefetcher {
 public:
  // All of them take that many steps, or more if so many at once would stall.
  template <class T>
  Prefetcher(StridedMatrix<const T> m, Int rows, Int columns, Int steps) : run_(reinterpret_cast<const char*>(m.data)) {
    constexpr Int kMostAtOnce = 24;
    const bool by_rows = m.column_stride == 1;
    runs_ = columns == 0 || (!by_rows && m.row_stride != 1) ? 0 : by_rows ? rows : columns;
    run_bytes_ = (by_rows ? columns : rows) * Int{sizeof(T)};
    stride_bytes_ = (by_rows ? m.row_stride : m.column_stride) * Int{sizeof(T)};
    const Int share = runs_ * ((run_bytes_ + kLine - 1) / kLine) / steps + 1;
    lines_per_step_ = share < kMostAtOnce ? share : kMostAtOnce;
  }

  KS_INLINE void step() {
    for (Int line = 0; line < lines_per_step_ && runs_ > 0; ++line) {
      __builtin_prefetch(run_ + offset_, 0, 2);
      offset_ += kLine;
      if (offset_ < run_bytes_) continue;
      offset_ = 0;
      if (--runs_ > 0) run_ += stride_bytes_;
    }
  }

 private:
  static constexpr Int kLine = 64;

  const char* run_;  // A contiguous row or column.
  Int runs_;
  Int run_bytes_;
  Int stride_bytes_;
  Int lines_per_step_;
  Int offset_ = 0;
};

}  // namespace ks::detail
