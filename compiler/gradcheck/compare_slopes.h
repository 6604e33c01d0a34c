// Compares forward mode, reverse mode and finite differences on a function of flat lists of Floats.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "data/random_values.h"
#include "gradcheck/finite_difference.h"

namespace ksc::gradcheck {

struct Differentiable {
  using Map = std::function<std::vector<double>(std::span<const double>)>;

  std::vector<double> x;
  std::vector<double> y;  // The value at x.
  Map evaluate;           // At another x. Gives an empty list where the function fails.
  Map forward;            // dx to dy, at x.
  Map reverse;            // dy to dx, at x.
  int float_bits = 64;
};

// The slope by one input. Several outputs are summed, with random weights.
struct Slopes {
  std::size_t input = 0;
  double forward = 0, reverse = 0, numeric = 0;
  Verdict forward_verdict = Verdict::kAgrees, reverse_verdict = Verdict::kAgrees;

  Verdict verdict() const;
  double relative_error() const;
};

struct Comparison {
  std::size_t agreeing = 0, at_kinks = 0, wrong = 0;  // Inputs. The slopes by the rest could not be judged.
  std::optional<Slopes> worst;                        // Among the wrong inputs, or else among the agreeing ones.
};

// Many inputs are moved in groups, and a group is halved until its trouble is traced to one input.
Comparison compare_slopes(const Differentiable& function, data::Random& random);

}  // namespace ksc::gradcheck
