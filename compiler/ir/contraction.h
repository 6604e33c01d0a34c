// The operands of kContract.
#pragma once

#include <array>

#include "ir/ir.h"

namespace ksc::ir {

// total += left * right, at each point of a box of axes. An axis steps through each of the three tensors by a stride
// of its own, which may be any Integer. If an axis is empty, nothing is read or written.
struct Contraction {
  template <class T>
  using Triple = std::array<T, 3>;
  enum Operand : std::uint8_t { kTotal, kLeft, kRight };
  struct Axis {
    Value count;
    Triple<Value> strides;
  };

  Triple<Value> tensors;  // Dense tensors of Floats. The total is a reference. Both factors may be narrow.
  Triple<Value> offsets;  // In flat elements.
  // The last three make a matrix product: rows, which `right` does not move along; columns, which `left` does not;
  // and terms, which the total does not. Those before them give a batch of such products.
  std::vector<Axis> axes;

  std::span<const Axis> batch() const { return std::span(axes).first(axes.size() - 3); }
  Axis& terms() { return axes.back(); }

  static Contraction of(ValueSpan operands) {
    const auto triple = [&](std::size_t k) { return Triple<Value>{operands[k], operands[k + 1], operands[k + 2]}; };
    Contraction contraction{triple(0), triple(3), {}};
    for (std::size_t k = 6; k < operands.size(); k += 4) contraction.axes.push_back({operands[k], triple(k + 1)});
    return contraction;
  }

  Values operands() const {
    Values all = to_values(tensors);
    append(all, offsets);
    for (const Axis& axis : axes) {
      all.push_back(axis.count);
      append(all, axis.strides);
    }
    return all;
  }
};

}  // namespace ksc::ir
