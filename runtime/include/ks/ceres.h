// Exported residuals as cost functions of Ceres Solver.
#pragma once

#include <ceres/ceres.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ks/ks.h"

namespace ks {
namespace detail {

template <std::size_t Blocks, class Residual, class WithJacobians, class... Data>
class CeresCost final : public ceres::CostFunction {
 public:
  CeresCost(Residual residual, WithJacobians with_jacobians, int residual_count, const int (&block_sizes)[Blocks],
            Data... data)
      : residual_(residual), with_jacobians_(with_jacobians), data_(std::move(data)...) {
    if (residual_count < 1) throw Error("ks::cost_function: error: there must be at least one residual");
    set_num_residuals(residual_count);
    for (const int size : block_sizes) {
      if (size < 1) throw Error("ks::cost_function: error: a parameter block must have at least one element");
      mutable_parameter_block_sizes()->push_back(size);
    }
  }

  bool Evaluate(const double* const* parameters, double* residuals, double** jacobians) const override {
    try {
      evaluate(parameters, residuals, jacobians, std::make_index_sequence<Blocks>(),
               std::index_sequence_for<Data...>());
      return true;
    } catch (const Error& error) {
      LOG(WARNING) << error.what();
      return false;
    }
  }

 private:
  template <std::size_t... Block, std::size_t... Datum>
  void evaluate(const double* const* parameters, double* residuals, double** jacobians,
                std::index_sequence<Block...> /*blocks*/, std::index_sequence<Datum...> /*data*/) const {
    const std::int64_t height = num_residuals();
    const std::int32_t* const widths = parameter_block_sizes().data();
    const auto block = [&](std::size_t k) { return View<const double, 1>(parameters[k], {widths[k]}); };
    const auto value = out(View<double, 1>(residuals, {height}));
    if (jacobians == nullptr || ((jacobians[Block] == nullptr) && ...))
      return residual_(block(Block)..., std::get<Datum>(data_)..., value);

    const auto write = [&](const auto&... targets) {
      with_jacobians_(block(Block)..., std::get<Datum>(data_)..., value,
                      out(View<double, 2>(targets, {height, widths[Block]}))...);
    };
    if (((jacobians[Block] != nullptr) && ...)) return write(jacobians[Block]...);
    // Ceres has no room for the Jacobian of a constant block.
    std::array spare = {Tensor<double, 2>({jacobians[Block] == nullptr ? height : 0, widths[Block]})...};
    write(jacobians[Block] == nullptr ? spare[Block].data() : jacobians[Block]...);
  }

  Residual residual_;
  WithJacobians with_jacobians_;
  std::tuple<Data...> data_;
};

}  // namespace detail

// A new cost function, for a ceres::Problem to own. It is made from the exports `f` and `[value_and_jacobian f]`, under
// --float 64. The parameter blocks come first among the parameters of `f`, and --wrt names them. It keeps a copy of
// `data`, which are the rest. A run-time error is logged, and fails that evaluation.
template <class... Plain, class... Derived, std::size_t Blocks, class... Data>
ceres::CostFunction* cost_function(void (*residual)(Plain...), void (*with_jacobians)(Derived...), int residual_count,
                                   const int (&block_sizes)[Blocks], Data... data) {
  static_assert((std::is_same_v<Plain, Out<double, 1>> + ...) == 1,
                "the residual must give a (Vec Float), under --float 64");
  static_assert((std::is_same_v<Derived, Out<double, 2>> + ...) == Blocks,
                "[value_and_jacobian f] must give a Jacobian for each block size: see its --wrt");
  static_assert(sizeof...(Plain) == Blocks + sizeof...(Data) + 1,
                "each parameter of the residual needs a block size, or else a value");
  return new detail::CeresCost<Blocks, decltype(residual), decltype(with_jacobians), Data...>(
      residual, with_jacobians, residual_count, block_sizes, std::move(data)...);
}

}  // namespace ks
