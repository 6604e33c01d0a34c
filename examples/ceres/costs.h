// The cost function of each measurement, from ksc and from Ceres's own automatic differentiation.
#pragma once

#include <ceres/cost_function.h>

#include <Eigen/Core>
#include <cstdint>

enum class Derivatives : std::uint8_t { kKsc, kAutoDiff };

// Row-major, so that ksc reads it without a copy.
using Weight = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;

// Of a camera and a point.
ceres::CostFunction* reprojection_cost(Derivatives derivatives, const Eigen::Vector2d& seen);
// Of the position and the quaternion of one pose, and then of another.
ceres::CostFunction* edge_cost(Derivatives derivatives, const Eigen::Vector3d& shift, const Eigen::Vector4d& turn,
                               const Weight& weight);
