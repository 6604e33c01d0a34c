#include "costs.h"

#include <ceres/rotation.h>
#include <ks/ceres.h>
#include <ks/eigen.h>

#include <Eigen/Geometry>

#include "bundle_adjustment.h"
#include "pose_graph.h"

namespace {

// The same two residuals as templates, for AutoDiffCostFunction. Unless they are flattened, GCC leaves the arithmetic
// of Jets in calls, which is much slower.
struct Reprojection {
  Eigen::Vector2d seen;

  template <class T>
  [[gnu::flatten]] bool operator()(const T* camera, const T* point, T* residual) const {
    T p[3];
    ceres::AngleAxisRotatePoint(camera, point, p);
    for (int k = 0; k < 3; ++k) p[k] += camera[3 + k];
    const T x = -p[0] / p[2];
    const T y = -p[1] / p[2];
    const T r2 = x * x + y * y;
    const T scale = camera[6] * (1.0 + r2 * (camera[7] + r2 * camera[8]));
    residual[0] = scale * x - seen[0];
    residual[1] = scale * y - seen[1];
    return true;
  }
};

struct Edge {
  Eigen::Vector3d shift;
  Eigen::Quaterniond turn;
  Weight weight;

  template <class T>
  [[gnu::flatten]] bool operator()(const T* pa, const T* qa, const T* pb, const T* qb, T* residual) const {
    using Position = Eigen::Map<const Eigen::Matrix<T, 3, 1>>;
    using Rotation = Eigen::Map<const Eigen::Quaternion<T>>;
    const Eigen::Quaternion<T> back = Rotation(qa).conjugate();
    const Eigen::Quaternion<T> miss = turn.cast<T>() * (back * Rotation(qb)).conjugate();
    Eigen::Matrix<T, 6, 1> error;
    error.template head<3>() = back * (Position(pb) - Position(pa)) - shift;
    error.template tail<3>() = 2.0 * miss.vec();
    Eigen::Map<Eigen::Matrix<T, 6, 1>>{residual} = weight * error;
    return true;
  }
};

}  // namespace

ceres::CostFunction* reprojection_cost(Derivatives derivatives, const Eigen::Vector2d& seen) {
  if (derivatives == Derivatives::kAutoDiff)
    return new ceres::AutoDiffCostFunction<Reprojection, 2, 9, 3>(new Reprojection{seen});
  return ks::cost_function(bundle_adjustment::reprojection, bundle_adjustment::value_and_jacobian_reprojection, 2,
                           {9, 3}, seen);
}

ceres::CostFunction* edge_cost(Derivatives derivatives, const Eigen::Vector3d& shift, const Eigen::Vector4d& turn,
                               const Weight& weight) {
  if (derivatives == Derivatives::kAutoDiff)
    return new ceres::AutoDiffCostFunction<Edge, 6, 3, 4, 3, 4>(new Edge{shift, Eigen::Quaterniond(turn), weight});
  return ks::cost_function(pose_graph::edge, pose_graph::value_and_jacobian_edge, 6, {3, 4, 3, 4}, shift, turn, weight);
}
