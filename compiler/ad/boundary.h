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

// (params...) to (results..., kept...).
ir::FunctionId define_forward_pass(ir::Module& module, ir::FunctionId function, std::span<const Sum> kept);

// (params..., a dense adjoint for each result of Floats..., kept...) to the adjoints of the params that vary. There is
// a flag for each of the function's params, and for each of those results. The body holds a kReverse.
ir::FunctionId define_reverse_pass(ir::Module& module, ir::FunctionId function, std::span<const Sum> kept,
                                   const std::vector<bool>& varies, const std::vector<bool>& is_used);

// Which of the kept tensors the reverse pass reads. Needs: it has been differentiated, and has no dead code.
std::vector<bool> find_read(const ir::Function& reverse_pass, std::size_t kept_count);

}  // namespace ksc::ad
