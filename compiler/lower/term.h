#pragma once

#include <functional>
#include <vector>

#include "ir/builder.h"
#include "types/type.h"

namespace ksc::lower {

using ir::Builder;
using ir::Value;
using ir::Values;
using ir::ValueSpan;

// A value of the source language, as the IR values of its leaves. Its lambdas exist only while lowering.
struct Term {
  using Lambda = std::function<Term(const Term&)>;

  types::Type type;
  Values leaves{};
  std::vector<Lambda> lambdas{};

  static Term tuple(const std::vector<Term>& parts);
  static Term index(ValueSpan indices);

  std::vector<Term> parts() const;
  Value scalar() const { return leaves.front(); }
  Term operator()(const Term& argument) const { return lambdas.front()(argument); }
};

using Terms = std::vector<Term>;

// Of a tensor.
Values sizes_of(Builder& builder, const Term& tensor);
Term element_of(Builder& builder, const Term& tensor, ValueSpan indices);
// The leaves in the types that signatures give them.
Values declared_leaves(Builder& builder, const Term& term);

// The leaves that hold Floats, which alone have tangents in the IR.
Values float_leaves(ValueSpan leaves);
// The whole tangent of `value`, from the tangents of its Floats.
Term tangent_of(Builder& builder, const Term& value, ValueSpan floats);

void check_sizes(Builder& builder, ValueSpan sizes);
void check_indices(Builder& builder, ValueSpan indices, ValueSpan sizes);
// Of a Float, which it checks.
Value to_integer(Builder& builder, Value number);

}  // namespace ksc::lower
