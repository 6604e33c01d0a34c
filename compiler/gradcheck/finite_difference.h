// Judges a claimed slope by evaluating the function alone.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace ksc::gradcheck {

// In order of growing concern.
enum class Verdict : std::uint8_t {
  kAgrees,
  kKink,     // The slopes on the two sides differ, and the claim is one of them or lies between.
  kUnknown,  // A jump, the edge of the domain or rounding hides the slope.
  kWrong,
};

// No one step suits every function: a long one steps over curves and kinks, and a short one drowns in rounding. So
// this walks down a ladder of steps on each side of the point, and trusts the rungs that agree with their neighbours.
class FiniteDifference {
 public:
  struct Change {
    double amount;    // f(x + step) - f(x). NaN where f is not defined.
    double rounding;  // How much of it the rounding of those two results can explain.
  };

  // `magnitude` is that of x.
  FiniteDifference(std::function<Change(double step)> change, double magnitude, int float_bits);

  Verdict judge(double claimed);
  // The best estimate, for a report.
  double slope() const;

 private:
  struct Estimate {
    double slope;
    double uncertainty;
  };
  using Ladder = std::vector<Estimate>;
  enum class Side : std::uint8_t { kMatches, kClaimAbove, kClaimBelow, kVague };

  Estimate quotient(double step) const;
  Ladder climb(double direction) const;
  void climb_both_sides();
  bool brackets(const Estimate& estimate, double claimed) const;
  Side compare(const Ladder& ladder, double claimed) const;

  std::function<Change(double)> change_;
  double magnitude_;
  double epsilon_;
  double tolerance_;  // Relative.
  Estimate central_;
  std::optional<Ladder> left_, right_;
};

}  // namespace ksc::gradcheck
