// The rules of forward mode for sparsity patterns.
#pragma once

#include "ad/derivatives.h"

namespace ksc::ad {

// Note [Tracing]
//
// A sparsity pattern is found by forward mode, with a node of a graph for each tangent. An input is a leaf. The sum of
// two nodes depends on both, so loops, accumulators and calls need no rules of their own, and the zero node depends on
// nothing. For a Hessian, an operation that is not linear also says which two nodes interact. kSparsity then reads the
// entries off the graph; see the runtime's detail/sparsity.h. Nodes are records, and live as long as they are needed.

// The node for the result of `prim`, from those of its operands.
Value trace_scalar(Builder& builder, Prim prim, ValueSpan nodes, Tracing tracing);

// For code whose insides do not show what it connects: nodes for `results` that depend on all of `nodes`, in any way.
Values trace_densely(Builder& builder, ValueSpan nodes, ValueSpan results, Tracing tracing);

}  // namespace ksc::ad
