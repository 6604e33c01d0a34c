// Arguments for a function that the user gave none for.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "types/program.h"
#include "value/value.h"

namespace ksc::data {

using Random = std::mt19937_64;

// The sizes of the axes of a list of arguments, in order. The last serves for the rest.
using AxisSizes = std::vector<std::int64_t>;

// Types do not say what a function's domain is, so this tries several: Floats of any sign, in (0, 1) and above 1, with
// lone Integers as sizes and as indices. It returns the first arguments for which `call` gives finite Floats and
// throws no UserError. If there are none, it throws what went wrong with the first.
std::vector<value::Value> random_arguments(std::span<const types::Parameter> parameters, const AxisSizes& sizes,
                                           int float_bits, Random& random,
                                           const std::function<value::Value(const value::Value&)>& call);

// Numbers of either sign, none of them near zero, so that no part of a weighted sum is lost.
std::vector<double> random_weights(std::size_t count, int float_bits, Random& random);

}  // namespace ksc::data
