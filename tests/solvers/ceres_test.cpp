#include "ks/ceres.h"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "ceres_residuals.h"
#include "problems.h"
#include "support/catch.h"

namespace {

using Numbers = std::vector<double>;

std::unique_ptr<ceres::CostFunction> make_gaps(int residual_count, int a_size, int b_size, const Numbers& targets) {
  return std::unique_ptr<ceres::CostFunction>(ks::cost_function(
      ceres_residuals::gaps, ceres_residuals::value_and_jacobian_gaps, residual_count, {a_size, b_size}, targets, 2.0));
}

struct Evaluation {
  Numbers a = {1, 2};
  Numbers b = {1, 1, 3};
  Numbers residuals = Numbers(2);
  Numbers by_a = Numbers(4);
  Numbers by_b = Numbers(6);

  bool run(const ceres::CostFunction& cost, double** jacobians) {
    const std::array<const double*, 2> parameters = {a.data(), b.data()};
    return cost.Evaluate(parameters.data(), residuals.data(), jacobians);
  }
  bool run(const ceres::CostFunction& cost, bool wants_a, bool wants_b) {
    std::array<double*, 2> jacobians = {wants_a ? by_a.data() : nullptr, wants_b ? by_b.data() : nullptr};
    return run(cost, jacobians.data());
  }
};

double distance(const Numbers& a, const Numbers& b) {
  const auto mapped = [](const Numbers& v) { return Eigen::VectorXd::Map(v.data(), std::ssize(v)); };
  REQUIRE(a.size() == b.size());
  return (mapped(a) - mapped(b)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace

TEST_CASE("a cost function gives the residuals, and just the Jacobians that are asked for") {
  const auto cost = make_gaps(2, 2, 3, {1, 5});
  CHECK(cost->num_residuals() == 2);
  CHECK(cost->parameter_block_sizes() == std::vector<int>{2, 3});
  for (const bool wants_a : {false, true}) {
    for (const bool wants_b : {false, true}) {
      Evaluation at;
      REQUIRE(at.run(*cost, wants_a, wants_b));
      CHECK(at.residuals == Numbers{9, 35});
      CHECK(at.by_a == (wants_a ? Numbers{20, 0, 0, 40} : Numbers(4)));
      CHECK(at.by_b == (wants_b ? Numbers{2, 2, 2, 8, 8, 8} : Numbers(6)));
    }
  }
  Evaluation at;
  REQUIRE(at.run(*cost, nullptr));
  CHECK(at.residuals == Numbers{9, 35});
}

TEST_CASE("a run-time error fails the evaluation") {
  Evaluation at;
  CHECK_FALSE(at.run(*make_gaps(1, 2, 3, {1, 5}), true, true));
  CHECK_FALSE(at.run(*make_gaps(2, 2, 3, {1}), true, true));
  const auto cost = make_gaps(2, 2, 3, {1, 5});
  at.b[0] = -1;
  CHECK_FALSE(at.run(*cost, nullptr));
  CHECK_FALSE(at.run(*cost, true, false));
  at.b[0] = 1;
  CHECK(at.run(*cost, true, false));
}

TEST_CASE("sizes must be positive") {
  CHECK_THROWS_AS(make_gaps(0, 2, 3, {}), ks::Error);
  CHECK_THROWS_AS(make_gaps(2, 2, -1, {1, 5}), ks::Error);
}

TEST_CASE("the examples have the Jacobians and the optimum that AutoDiffCostFunction gives") {
  const auto make = GENERATE(&make_bundle_adjustment, &make_pose_graph);
  LeastSquares ours = make(Derivatives::kKsc);
  LeastSquares theirs = make(Derivatives::kAutoDiff);
  const auto jacobian = [](LeastSquares& task) {
    ceres::CRSMatrix matrix;
    REQUIRE(task.problem.Evaluate({}, nullptr, nullptr, nullptr, &matrix));
    return matrix.values;
  };
  CHECK(distance(jacobian(ours), jacobian(theirs)) < 1e-9);

  const ceres::Solver::Summary summary = solve(ours);
  const double optimum = solve(theirs).final_cost;
  CHECK(summary.termination_type == ceres::CONVERGENCE);
  CHECK(summary.final_cost < summary.initial_cost / 100);
  CHECK(std::abs(summary.final_cost - optimum) < 1e-10 * optimum);
  CHECK(distance(ours.unknowns, theirs.unknowns) < 1e-7);
}

TEST_CASE("a camera that is not rotated has the Jacobians that AutoDiffCostFunction gives") {
  const auto evaluate = [](Derivatives derivatives) {
    const std::unique_ptr<ceres::CostFunction> cost(reprojection_cost(derivatives, {3, 4}));
    Evaluation at{.a = {0, 0, 0, 1, 2, -8, 500, -0.1, 0.02}, .by_a = Numbers(18)};
    REQUIRE(at.run(*cost, true, true));
    return at;
  };
  const Evaluation ours = evaluate(Derivatives::kKsc);
  const Evaluation theirs = evaluate(Derivatives::kAutoDiff);
  CHECK(distance(ours.residuals, theirs.residuals) < 1e-10);
  CHECK(distance(ours.by_a, theirs.by_a) < 1e-10);
  CHECK(distance(ours.by_b, theirs.by_b) < 1e-10);
}
