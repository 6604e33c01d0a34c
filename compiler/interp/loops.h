// The primitives that call lambdas. Operands are in the order that a program writes them.
#pragma once

#include <vector>

#include "interp/context.h"
#include "interp/routine.h"

namespace ksc::interp::loops {

using Loop = Routine(Context& context, std::vector<Datum> operands, types::Type result);

Loop build, sum_build, fold, scan, iterate, repeat_while, map, map2, diag, build_from_sparse, build_from_sparse_tupled,
    check, bench;

}  // namespace ksc::interp::loops
