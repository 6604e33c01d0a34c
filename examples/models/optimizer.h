#pragma once

#include <utility>

#include "adam.h"
#include "weights.h"

namespace models {

// Keeps the state of adam.ks between steps.
class Adam {
 public:
  Adam(const Vector& weights, float rate)
      : rate_(rate),
        means_(weights.sizes()),
        squares_(weights.sizes()),
        next_weights_(weights.sizes()),
        next_means_(weights.sizes()),
        next_squares_(weights.sizes()) {}

  // The weights move in memory, since an output may not overlap an argument, so views of them do not last.
  void update(Vector& weights, const Vector& gradient) {
    adam::update({weights, means_, squares_}, gradient, ++steps_, rate_, ks::out(next_weights_), ks::out(next_means_),
                 ks::out(next_squares_));
    std::swap(weights, next_weights_);
    std::swap(means_, next_means_);
    std::swap(squares_, next_squares_);
  }

  const Vector& mean_gradient() const { return means_; }

 private:
  float rate_;
  Int steps_ = 0;
  Vector means_;
  Vector squares_;
  Vector next_weights_;
  Vector next_means_;
  Vector next_squares_;
};

}  // namespace models
