// The primitives that go part by part through a value of any type.
#pragma once

#include "lower/term.h"

namespace ksc::lower {

Term shape(Builder& builder, const Term& value);
Value equal(Builder& builder, const Term& a, const Term& b);
Term add_tangent(Builder& builder, const Term& value, const Term& tangent);
Term scale(Builder& builder, Value factor, const Term& value);
Term negate(Builder& builder, const Term& value);
Value dot(Builder& builder, const Term& a, const Term& b);
Term zero_tangent(Builder& builder, const Term& value);
Term cover(Builder& builder, const Term& value, const Term& other);
Value check_derivative(Builder& builder, const Terms& arguments);
void print(Builder& builder, const Term& value);
void print(Builder& builder, const std::string& text);

}  // namespace ksc::lower
