// Times the cost functions of a problem by themselves, with no solver around them.
#pragma once

#include <ceres/cost_function.h>
#include <ceres/problem.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <vector>

// Needs: the problem has residual blocks, all of the same sizes.
class Stopwatch {
 public:
  explicit Stopwatch(const ceres::Problem& problem) {
    std::vector<ceres::ResidualBlockId> blocks;
    problem.GetResidualBlocks(&blocks);
    for (const ceres::ResidualBlockId block : blocks) {
      calls_.push_back({problem.GetCostFunctionForResidualBlock(block), {}});
      problem.GetParameterBlocksForResidualBlock(block, &calls_.back().parameters);
    }
    const ceres::CostFunction& first = *calls_.front().cost;
    residuals_.resize(static_cast<std::size_t>(first.num_residuals()));
    for (const int width : first.parameter_block_sizes())
      jacobians_.push_back(matrices_.emplace_back(residuals_.size() * static_cast<std::size_t>(width)).data());
  }

  // Evaluates each residual block once, with all its Jacobians.
  void lap() {
    const auto start = std::chrono::steady_clock::now();
    for (const Call& call : calls_) {
      if (!call.cost->Evaluate(call.parameters.data(), residuals_.data(), jacobians_.data()))
        throw std::runtime_error("a cost function failed");
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    best_ = std::min(best_, taken.count() / static_cast<double>(calls_.size()));
  }

  // For one block, in the best lap.
  double nanoseconds() const { return best_; }

 private:
  struct Call {
    const ceres::CostFunction* cost;
    std::vector<double*> parameters;
  };

  std::vector<Call> calls_;
  std::vector<double> residuals_;
  std::vector<std::vector<double>> matrices_;
  std::vector<double*> jacobians_;
  double best_ = std::numeric_limits<double>::infinity();
};
