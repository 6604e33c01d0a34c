// The operands of kAddProduct.
#pragma once

#include "ir/ir.h"

namespace ksc::ir {

// Element (r, c) is flat element offset + r * row_stride + c * column_stride of a dense tensor of Floats. A stride may
// be any Integer, so two elements may be one.
struct Matrix {
  Value tensor;
  Value offset;
  Value row_stride;
  Value column_stride;
};

// total += left * right. If any of the three sizes is 0, nothing is read or written.
struct Product {
  Matrix total;  // rows x columns, in a reference.
  Matrix left;   // rows x inner
  Matrix right;  // inner x columns
  Value rows;
  Value columns;
  Value inner;
  bool is_negated = false;  // The product is subtracted.
  bool is_guarded = false;  // As in kGuardedMul, a zero on the left times anything is zero.
  bool is_stored = false;   // The total is taken to be zero and is not read, even if `inner` is 0.

  static Product of(const Inst& inst) {
    const Values& x = inst.operands;
    const auto matrix = [&](std::size_t k) { return Matrix{x[k], x[k + 1], x[k + 2], x[k + 3]}; };
    const auto flag = [&](int bit) { return (inst.number & bit) != 0; };
    return {matrix(0), matrix(4), matrix(8), x[12], x[13], x[14], flag(1), flag(2), flag(4)};
  }

  Attributes attributes() const {
    return {.op = Op::kAddProduct, .number = (is_negated ? 1 : 0) | (is_guarded ? 2 : 0) | (is_stored ? 4 : 0)};
  }
  Values operands() const {
    Values all;
    for (const Matrix& m : {total, left, right})
      all.insert(all.end(), {m.tensor, m.offset, m.row_stride, m.column_stride});
    all.insert(all.end(), {rows, columns, inner});
    return all;
  }
};

}  // namespace ksc::ir
