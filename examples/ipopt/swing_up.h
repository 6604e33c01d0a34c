// The problem of cart_pole.ks, as Ipopt asks for it.
#pragma once

#include <IpTNLP.hpp>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <tuple>
#include <vector>

#include "cart_pole.h"

class SwingUp : public Ipopt::TNLP {
  using Index = Ipopt::Index;
  using Indices = ks::Tensor<std::int64_t, 1>;
  using Pattern = std::tuple<Indices, Indices, Indices>;  // Rows, columns and colours.

 public:
  // Needs: there are at least two knots.
  explicit SwingUp(int knots)
      : step_(kSeconds / (knots - 1)),
        constraint_count_(4 * (knots - 1)),
        guess_(straight_path(knots)),
        jacobian_(cart_pole::jacobian_structure(guess_, step_)),
        hessian_(cart_pole::hessian_structure(guess_, step_)) {
    const auto& [rows, columns, colours] = hessian_;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (rows[k] >= columns[k]) lower_.push_back(k);
    }
  }

  double effort() const { return effort_; }

  bool get_nlp_info(Index& n, Index& m, Index& jacobian_count, Index& hessian_count, IndexStyleEnum& style) override {
    n = static_cast<Index>(guess_.size());
    m = constraint_count_;
    jacobian_count = static_cast<Index>(std::get<0>(jacobian_).size());
    hessian_count = static_cast<Index>(lower_.size());
    style = C_STYLE;
    return true;
  }

  bool get_bounds_info(Index n, double* least, double* most, Index m, double* least_defects,
                       double* most_defects) override {
    for (std::size_t k = 0, count = static_cast<std::size_t>(n); k < count; ++k) {
      const bool is_given = (k < 5 || k >= count - 5) && k % 5 < 4;  // The first state and the last.
      least[k] = is_given ? guess_[k] : -kLimits[k % 5];
      most[k] = is_given ? guess_[k] : kLimits[k % 5];
    }
    std::fill_n(least_defects, m, 0.0);
    std::fill_n(most_defects, m, 0.0);
    return true;
  }

  bool get_starting_point(Index /*n*/, bool wants_z, double* z, bool wants_bound_multipliers, double* /*lower*/,
                          double* /*upper*/, Index /*m*/, bool wants_multipliers, double* /*multipliers*/) override {
    if (wants_z) std::ranges::copy(guess_, z);
    return !wants_bound_multipliers && !wants_multipliers;
  }

  bool eval_f(Index n, const double* z, bool /*is_new*/, double& value) override {
    value = cart_pole::effort(view(z, n), step_);
    return true;
  }

  bool eval_grad_f(Index n, const double* z, bool /*is_new*/, double* gradient) override {
    cart_pole::grad_effort(view(z, n), step_, ks::out(view(gradient, n)));
    return true;
  }

  bool eval_g(Index n, const double* z, bool /*is_new*/, Index m, double* defects) override {
    cart_pole::defects(view(z, n), step_, ks::out(view(defects, m)));
    return true;
  }

  // Ipopt asks once for the places of the entries, and from then on for their values.
  bool eval_jac_g(Index n, const double* z, bool /*is_new*/, Index /*m*/, Index count, Index* rows, Index* columns,
                  double* values) override {
    if (values != nullptr) {
      cart_pole::jacobian_entries(jacobian_, view(z, n), step_, ks::out(view(values, count)));
      return true;
    }
    std::ranges::copy(std::get<0>(jacobian_), rows);
    std::ranges::copy(std::get<1>(jacobian_), columns);
    return true;
  }

  bool eval_h(Index n, const double* z, bool /*is_new*/, double weight, Index m, const double* multipliers,
              bool /*are_new*/, Index /*count*/, Index* rows, Index* columns, double* values) override {
    if (values != nullptr) {
      copy_lower(cart_pole::hessian_entries(hessian_, view(z, n), step_, weight, view(multipliers, m)), values);
      return true;
    }
    copy_lower(std::get<0>(hessian_), rows);
    copy_lower(std::get<1>(hessian_), columns);
    return true;
  }

  void finalize_solution(Ipopt::SolverReturn /*status*/, Index /*n*/, const double* /*z*/, const double* /*lower*/,
                         const double* /*upper*/, Index /*m*/, const double* /*defects*/, const double* /*multipliers*/,
                         double effort, const Ipopt::IpoptData* /*data*/,
                         Ipopt::IpoptCalculatedQuantities* /*quantities*/) override {
    effort_ = effort;
  }

 private:
  static constexpr double kSeconds = 2;
  static constexpr double kFree = 2e19;  // Ipopt takes this for no bound.
  static constexpr std::array<double, 5> kLimits = {2, kFree, kFree, kFree, 20};

  // From hanging at 0 to standing a metre away.
  static std::vector<double> straight_path(int knots) {
    std::vector<double> z;
    for (int i = 0; i < knots; ++i) {
      const double share = static_cast<double>(i) / (knots - 1);
      z.insert(z.end(), {share, share * std::numbers::pi, 0, 0, 0});
    }
    return z;
  }

  template <class T>
  static ks::View<T, 1> view(T* data, Index count) {
    return {data, {count}};
  }

  template <class From, class To>
  void copy_lower(const ks::Tensor<From, 1>& entries, To* target) const {
    for (const std::size_t k : lower_) *target++ = static_cast<To>(entries[k]);
  }

  double step_;
  Index constraint_count_;
  std::vector<double> guess_;
  Pattern jacobian_;
  Pattern hessian_;
  std::vector<std::size_t> lower_;  // Which entries of the Hessian are in the one triangle that Ipopt wants.
  double effort_ = 0;
};
