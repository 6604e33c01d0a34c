#include "problems.h"

#include <ceres/manifold.h>

#include <Eigen/Geometry>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <random>

namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;

class Noise {
 public:
  template <int Size>
  Eigen::Matrix<double, Size, 1> vector(double deviation) {
    Eigen::Matrix<double, Size, 1> drawn;
    for (double& element : drawn) element = deviation * normal_(engine_);
    return drawn;
  }

  Quaterniond rotation(double deviation) {
    const Vector3d w = vector<3>(deviation);
    return Quaterniond(Eigen::AngleAxisd(w.norm(), w.normalized()));
  }

 private:
  std::mt19937_64 engine_{1};
  std::normal_distribution<double> normal_;
};

using Camera = Eigen::Matrix<double, 9, 1>;

Eigen::Vector2d project(const Camera& camera, const Vector3d& point) {
  const Vector3d w = camera.head<3>();
  const Vector3d p = Eigen::AngleAxisd(w.norm(), w.normalized()) * point + camera.segment<3>(3);
  const Eigen::Vector2d image = -p.hnormalized();
  const double r2 = image.squaredNorm();
  return camera[6] * (1 + r2 * (camera[7] + r2 * camera[8])) * image;
}

}  // namespace

LeastSquares make_bundle_adjustment(Derivatives derivatives) {
  constexpr std::size_t kCameras = 12;
  constexpr std::size_t kPoints = 300;
  LeastSquares task{.unknowns = std::vector<double>(9 * kCameras + 3 * kPoints), .linear_solver = ceres::DENSE_SCHUR};
  const auto camera = [&](std::size_t i) { return &task.unknowns[9 * i]; };
  const auto point = [&](std::size_t j) { return &task.unknowns[9 * kCameras + 3 * j]; };
  Noise noise;

  std::vector<Camera> cameras(kCameras);
  for (std::size_t i = 0; i < kCameras; ++i) {
    cameras[i] << 0.1, 0.4 * static_cast<double>(i) - 2.2, -0.1, 0, 0, -8, 500, -0.1, 0.02;
    // Two cameras are known, which settles the scene's place and scale.
    Camera::Map(camera(i)) = cameras[i] + noise.vector<9>(i < 2 ? 0 : 0.05);
  }
  for (std::size_t j = 0; j < kPoints; ++j) {
    const Vector3d truth = noise.vector<3>(1);
    Vector3d::Map(point(j)) = truth + noise.vector<3>(0.1);
    for (std::size_t i = j % 3 == 0 ? 0 : j % 2; i < kCameras; i += j % 3 == 0 ? 1 : 2) {
      const Eigen::Vector2d seen = project(cameras[i], truth) + noise.vector<2>(0.5);
      task.problem.AddResidualBlock(reprojection_cost(derivatives, seen), nullptr, camera(i), point(j));
    }
  }
  task.problem.SetParameterBlockConstant(camera(0));
  task.problem.SetParameterBlockConstant(camera(1));
  return task;
}

LeastSquares make_pose_graph(Derivatives derivatives) {
  constexpr std::size_t kPoses = 500;
  constexpr std::size_t kLap = 25;
  LeastSquares task{.unknowns = std::vector<double>(7 * kPoses)};
  const auto position = [&](std::size_t i) { return &task.unknowns[7 * i]; };
  const auto quaternion = [&](std::size_t i) { return &task.unknowns[7 * i + 3]; };
  Noise noise;

  std::vector<Vector3d> positions;
  std::vector<Quaterniond> rotations;
  const auto measure = [&](std::size_t a, std::size_t b) {
    const Quaterniond back = rotations[a].conjugate();
    const Vector3d shift = back * (positions[b] - positions[a]) + noise.vector<3>(0.05);
    const Quaterniond turn = back * rotations[b] * noise.rotation(0.05);
    const Weight weight = 20 * Weight::Identity() + noise.vector<36>(1).reshaped(6, 6);
    task.problem.AddResidualBlock(edge_cost(derivatives, shift, turn.coeffs(), weight), nullptr, position(a),
                                  quaternion(a), position(b), quaternion(b));
  };
  for (std::size_t i = 0; i < kPoses; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / kLap;
    positions.emplace_back(5 * std::cos(angle), 5 * std::sin(angle), 0.1 * angle);
    rotations.push_back(Eigen::AngleAxisd(angle, Vector3d::UnitZ()) * noise.rotation(0.2));
    Vector3d::Map(position(i)) = positions[i] + noise.vector<3>(0.3);
    Eigen::Vector4d::Map(quaternion(i)) = (rotations[i] * noise.rotation(0.2)).coeffs();
    task.problem.AddParameterBlock(quaternion(i), 4, new ceres::EigenQuaternionManifold);
    if (i >= 1) measure(i - 1, i);
    if (i >= kLap) measure(i - kLap, i);
  }
  task.problem.SetParameterBlockConstant(position(0));
  task.problem.SetParameterBlockConstant(quaternion(0));
  return task;
}

ceres::Solver::Summary solve(LeastSquares& task) {
  ceres::Solver::Options options;
  options.linear_solver_type = task.linear_solver;
  options.function_tolerance = 1e-10;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &task.problem, &summary);
  return summary;
}
