// Loops over whole tensors, written once for the lowering and the passes.
#pragma once

#include "ir/builder.h"

namespace ksc::ir {

// The quotient of two positive Integers, rounded up.
Value ceiling(Builder& builder, Value dividend, Value divisor);

// total + x, in a form that a loop may regroup, if the arithmetic allows that.
Value accumulate(Builder& builder, Value total, Value x);

// A branch that gives one value.
Value choose(Builder& builder, Value condition, const std::function<Value()>& then,
             const std::function<Value()>& otherwise);

void for_each(Builder& builder, Value count, const std::function<void(Value index)>& body);
Value reduce(Builder& builder, Combine combine, Value count, const std::function<Value(Value index)>& term);

// Tensors that are dense in all these sizes, one for each value that `elements` gives.
Values build(Builder& builder, ValueSpan sizes, const std::function<Values(ValueSpan indices)>& elements);
Value build_one(Builder& builder, ValueSpan sizes, const std::function<Value(ValueSpan indices)>& element);

Value index_all(Builder& builder, Value tensor, ValueSpan indices);
void add_at(Builder& builder, Value ref, ValueSpan indices, Value addend);

// A row of a dense axis is only an address, and may have been taken ahead of the test that keeps it in range. A pass
// that touches memory where the program would not has to ask whether the row, or its element, is there.
Value exists(Builder& builder, Value row);
Value is_element(Builder& builder, Value row, Value position);
// Of a vector of scalars, at any position.
Value element_or_zero(Builder& builder, Value vector, Value position);

// Applies `combine` to the matching scalars of values of one shape, and gives a value of that shape.
Value zip_scalars(Builder& builder, ValueSpan values, const std::function<Value(ValueSpan)>& combine);
// A value of the same shape that holds only `scalar`.
Value fill_like(Builder& builder, Value model, Value scalar);
Value zero_like(Builder& builder, Value model);
// Whether the value is seen to hold nothing but zeros.
bool is_all_zero(Value value);

// The `declared` type says which axes have a size even when there are no rows.
void check_same_shape(Builder& builder, Type declared, Value a, Value b, Failure failure);
void check_same_size(Builder& builder, Value a, Value b, Failure failure = Failure::kMismatch);
// Stores zeros throughout a dense reference.
void clear(Builder& builder, Value ref);
// Stores a scalar or a tensor as one row of a reference, and a tensor as the whole of one.
void store_row(Builder& builder, Value ref, Value position, Value row);
void fill(Builder& builder, Value ref, Value tensor);
// Adds a tensor into a reference of the same shape.
void add_into(Builder& builder, Value ref, Value tensor);
// Adds a scalar or a tensor into one row of a reference.
void add_into(Builder& builder, Value ref, Value position, Value row);

}  // namespace ksc::ir
