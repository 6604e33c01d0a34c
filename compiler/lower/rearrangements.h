// The primitives that only move elements. Each is a plain loop, which fusion turns into a view where it is indexed.
#pragma once

#include "lower/term.h"

namespace ksc::lower {

Term delta(Builder& builder, ValueSpan at, ValueSpan wanted, const Term& value);
Values delta_vec(Builder& builder, ValueSpan sizes, ValueSpan at, const Term& value);
Values diag(Builder& builder, const Terms& arguments);
Values vec_init(Builder& builder, const Terms& elements);
Values gather(Builder& builder, const Term& tensor, Value indices);
Values slice(Builder& builder, const Terms& arguments);
Values reshape(Builder& builder, ValueSpan sizes, const Term& tensor);
// `set` or `add_at`, which alone is no loop.
Values set(Builder& builder, const Terms& arguments, bool adds);

}  // namespace ksc::lower
