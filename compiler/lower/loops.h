// The primitives that run a lambda or add up elements.
#pragma once

#include "lower/term.h"

namespace ksc::lower {

using MakeElement = std::function<Term(ValueSpan indices)>;

Values build(Builder& builder, ValueSpan sizes, const MakeElement& element);
Values sum(Builder& builder, ValueSpan sizes, const MakeElement& element);
Values map(Builder& builder, const Term& function, const Terms& tensors);
Values fold(Builder& builder, const Terms& arguments, bool keeps_every_step);
Values iterate(Builder& builder, const Terms& arguments);
Values repeat_while(Builder& builder, const Terms& arguments);
Value extreme(Builder& builder, Value vector, ir::Combine combine, bool wants_index);
Values build_from_sparse(Builder& builder, const Terms& shapes, const Term& count, const Term::Lambda& updates,
                         types::Type result);
Values scatter_add(Builder& builder, const Terms& arguments);

}  // namespace ksc::lower
