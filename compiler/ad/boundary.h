// A function as two passes, between which a framework holds plain tensors.
#pragma once

#include <span>
#include <vector>

#include "ad/sums.h"

namespace ksc::ad {

// Note [Across a boundary]
//
// A record cannot leave the program, and would hold too much. So the forward pass writes each kept sum into a tensor,
// and the reverse pass is the derivative of a copy of the function that takes the sum's value from there:
//
//   function:      loop n { i: s = loop.sum k {...};                                yield g(s) }
//   forward pass:  loop n { i: s = loop.sum k {...};  add_to kept, i, s;            yield g(s) }
//   the copy:      loop n { i: s = loop.sum k {...};  t = surrogate kept[i], s;     yield g(t) }
//
// The adjoint still flows through the sum, but nothing reads its value, so its loop is dead after differentiation.
// Any choice of sums gives the same derivative. The caller chooses, as only it knows how large each would be.
//
// A function that gives one Float may keep its gradient instead, which the reverse pass only scales. The two sweeps
// then stay in one function, where a tile of samples takes both while it is in the cache.

// (params...) to (results..., kept...).
ir::FunctionId define_forward_pass(ir::Module& module, ir::FunctionId function, std::span<const Sum> kept);

// (params..., a dense adjoint for each result of Floats..., kept...) to the adjoints of the params that vary. There is
// a flag for each of the function's params, and for each of those results. The body holds a kReverse.
ir::FunctionId define_reverse_pass(ir::Module& module, ir::FunctionId function, std::span<const Sum> kept,
                                   const std::vector<bool>& varies, const std::vector<bool>& is_used);

// (params...) to (result, the gradient by each param that is flagged). Needs: can_keep_gradient.
ir::FunctionId define_gradient_pass(ir::Module& module, ir::FunctionId function, const std::vector<bool>& is_kept);

// (params..., the result's adjoint, those gradients...) to the adjoints of the params that vary.
ir::FunctionId define_scaling_pass(ir::Module& module, ir::FunctionId function, const std::vector<bool>& is_kept,
                                   const std::vector<bool>& varies);

// Whether it gives one Float, and has a reverse derivative that is sure to exist and to be linear in the adjoint.
bool can_keep_gradient(const ir::Module& module, ir::FunctionId function);

// Which of the kept tensors the reverse pass reads. Needs: it has been differentiated, and has no dead code.
std::vector<bool> find_read(const ir::Function& reverse_pass, std::size_t kept_count);

}  // namespace ksc::ad
