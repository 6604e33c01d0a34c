#pragma once

#include "ir/ir.h"

namespace ksc::ad {

// Note [Recursion without a tape]
//
// A sum over a tree, or a determinant by minors, only scales and adds what its recursive calls return. The adjoint of
// a call then depends on no call's result, so the reverse pass can go down the tree at once, and find the values on its
// way back up:
//
//   f(x) = a(x) * f(left) + ...        rev_f(x, dy):  y1 = rev_f(left, dy * a(x))
//                                                     da = dy * y1
//                                                     return a(x) * y1 + ...
//
// So it needs no forward pass, and memory only for its depth.

// Whether the function is of that kind. Needs: no other function that it calls leads back to it.
bool is_linear_in_its_calls(const ir::Function& function, ir::FunctionId id);

// The sweep uses each call's result before it makes the call. This moves such uses down.
void order_by_use(ir::Region& region);

}  // namespace ksc::ad
