#include "gradcheck/finite_difference.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/numbers.h"

namespace ksc::gradcheck {
namespace {

// Not a round number, or the rounding errors of neighbouring rungs would be alike and pass for agreement.
constexpr double kStepRatio = 3.7;
constexpr std::size_t kMostRungs = 64;
constexpr double kSafetyFactor = 4;

}  // namespace

FiniteDifference::FiniteDifference(std::function<Change(double)> change, double magnitude, int float_bits)
    : change_(std::move(change)),
      magnitude_(magnitude),
      epsilon_(data::epsilon_of_float(float_bits)),
      tolerance_(float_bits == 32 ? 2e-3 : 1e-6) {
  const double step = std::cbrt(epsilon_) * std::max(magnitude_, 1.0);
  const Estimate left = quotient(-step);
  const Estimate right = quotient(step);
  central_ = {(left.slope + right.slope) / 2, (left.uncertainty + right.uncertainty) / 2};
}

Verdict FiniteDifference::judge(double claimed) {
  // One central difference settles most cases.
  const double allowed = tolerance_ * std::abs(central_.slope);
  if (central_.uncertainty < allowed && std::abs(claimed - central_.slope) <= allowed) return Verdict::kAgrees;

  climb_both_sides();
  const Side left = compare(*left_, claimed);
  const Side right = compare(*right_, claimed);
  if (left == Side::kVague || right == Side::kVague) return Verdict::kUnknown;
  if (left != right) return Verdict::kKink;
  return left == Side::kMatches ? Verdict::kAgrees : Verdict::kWrong;
}

double FiniteDifference::slope() const {
  if (!left_ || left_->empty() || right_->empty()) return central_.slope;
  return (left_->front().slope + right_->front().slope) / 2;
}

FiniteDifference::Estimate FiniteDifference::quotient(double step) const {
  const Change change = change_(step);
  const double slope = change.amount / step;
  const double rounding_of_step = epsilon_ * magnitude_ * std::abs(slope);
  return {slope, (change.rounding + rounding_of_step) / std::abs(step)};
}

// The estimates on one side, the most certain first.
FiniteDifference::Ladder FiniteDifference::climb(double direction) const {
  const double shortest = 16 * epsilon_ * (magnitude_ > 0 ? magnitude_ : 1);
  Ladder extrapolated;
  double step = std::max(magnitude_, 1.0) / 2;
  for (Estimate longer = quotient(direction * step); step > shortest && extrapolated.size() < kMostRungs;) {
    step /= kStepRatio;
    Estimate rung = quotient(direction * step);
    // Richardson's extrapolation removes the error that is proportional to the step.
    const double correction = (rung.slope - longer.slope) / (kStepRatio - 1);
    longer = rung;
    rung.slope += correction;
    extrapolated.push_back(rung);
  }

  Ladder ladder;
  for (std::size_t i = 1; i + 1 < extrapolated.size(); ++i) {
    Estimate rung = extrapolated[i];
    for (const std::size_t neighbour : {i - 1, i + 1})
      rung.uncertainty += std::abs(rung.slope - extrapolated[neighbour].slope);
    if (std::isfinite(rung.uncertainty)) ladder.push_back(rung);
  }
  std::ranges::stable_sort(ladder, {}, &Estimate::uncertainty);
  return ladder;
}

void FiniteDifference::climb_both_sides() {
  if (left_) return;
  left_ = climb(-1);
  right_ = climb(1);
}

bool FiniteDifference::brackets(const Estimate& estimate, double claimed) const {
  // Where terms cancel to a slope of zero, the derivative is left with their rounding errors.
  const double residue = std::abs(estimate.slope) <= estimate.uncertainty ? 1024 * epsilon_ : 0;
  return std::abs(claimed - estimate.slope) <=
         kSafetyFactor * estimate.uncertainty + tolerance_ * std::abs(estimate.slope) + residue;
}

FiniteDifference::Side FiniteDifference::compare(const Ladder& ladder, double claimed) const {
  if (ladder.empty()) return Side::kVague;
  const Estimate& best = ladder.front();
  const double scale = std::isfinite(claimed) ? std::max(std::abs(claimed), 1.0) : 1.0;
  if (best.uncertainty > std::abs(best.slope) / 16 + tolerance_ * scale) return Side::kVague;
  if (brackets(best, claimed)) return Side::kMatches;

  // Rungs can agree on a wrong slope: short ones when cancellation inside f swallows the step, long ones when they
  // step over a kink. So a rung that sides with the claim against the best leaves the question open.
  const auto dissents = [&](const Estimate& rung) {
    const double doubt = std::max(std::abs(rung.slope - claimed), rung.uncertainty + best.uncertainty);
    return brackets(rung, claimed) && std::abs(rung.slope - best.slope) > 2 * doubt;
  };
  if (std::ranges::any_of(ladder, dissents)) return Side::kVague;
  return claimed > best.slope ? Side::kClaimAbove : Side::kClaimBelow;
}

}  // namespace ksc::gradcheck
