// Two synthetic problems. Each call makes the same noisy measurements and the same poor first guess.
#pragma once

#include <ceres/problem.h>
#include <ceres/solver.h>

#include <vector>

#include "costs.h"

struct LeastSquares {
  std::vector<double> unknowns;  // The parameter blocks lie in here.
  ceres::Problem problem{};
  ceres::LinearSolverType linear_solver = ceres::SPARSE_NORMAL_CHOLESKY;
};

// A ring of cameras that look at a cloud of points.
LeastSquares make_bundle_adjustment(Derivatives derivatives);
// A path that winds up a helix. Each pose is measured from the one before it, and from the one below.
LeastSquares make_pose_graph(Derivatives derivatives);

ceres::Solver::Summary solve(LeastSquares& task);
