// The primitives of the language as loops and scalar operations. Each takes the parts of its argument, and gives the
// leaves of its result.
#pragma once

#include "lower/term.h"
#include "types/program.h"

namespace ksc::lower {

Values lower_primitive(Builder& builder, const types::PrimitiveCall& call, const Term& argument, types::Type result,
                       bool is_silent);
Value to_integer(Builder& builder, Value number);

using Terms = std::vector<Term>;
using MakeElement = std::function<Term(ValueSpan indices)>;

// loops.cpp
Values build(Builder& builder, ValueSpan sizes, const MakeElement& element);
Values sum(Builder& builder, ValueSpan sizes, const MakeElement& element);
Values map(Builder& builder, const Term& function, const Terms& tensors);
Values fold(Builder& builder, const Terms& arguments, bool keeps_every_step);
Value extreme(Builder& builder, Value vector, ir::Combine combine, bool wants_index);
Values build_from_sparse(Builder& builder, const Terms& shapes, const Term& count, const Term::Lambda& updates,
                         types::Type result);
Values scatter_add(Builder& builder, const Terms& arguments);

// rearrangements.cpp
Term delta(Builder& builder, ValueSpan at, ValueSpan wanted, const Term& value);
Values delta_vec(Builder& builder, ValueSpan sizes, ValueSpan at, const Term& value);
Values diag(Builder& builder, const Terms& arguments);
Values vec_init(Builder& builder, const Terms& elements);
Values gather(Builder& builder, const Term& tensor, Value indices);
Values slice(Builder& builder, const Terms& arguments);
Values concat(Builder& builder, const Term& first, const Term& second);
Values reshape(Builder& builder, ValueSpan sizes, const Term& tensor);
Values transpose(Builder& builder, const Term& matrix);

// structural.cpp: those that go part by part through a value of any type.
Term shape(Builder& builder, const Term& value);
Value equal(Builder& builder, const Term& a, const Term& b);
Term add_tangent(Builder& builder, const Term& value, const Term& tangent);
Term scale(Builder& builder, Value factor, const Term& value);
Term negate(Builder& builder, const Term& value);
Value dot(Builder& builder, const Term& a, const Term& b);
Value check_derivative(Builder& builder, const Terms& arguments);
void print(Builder& builder, const Term& value);
void print(Builder& builder, const std::string& text);

}  // namespace ksc::lower
