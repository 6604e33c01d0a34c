#include "gradcheck/compare_slopes.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>

#include "data/numbers.h"

namespace ksc::gradcheck {
namespace {

constexpr std::size_t kMostSingleInputs = 256;
constexpr std::size_t kGroups = 32;
constexpr int kMostSplits = 64;

struct Group {
  std::size_t begin, end;

  std::size_t size() const { return end - begin; }
};

class Comparer {
 public:
  Comparer(const Differentiable& function, data::Random& random)
      : f_(function),
        epsilon_(data::epsilon_of_float(f_.float_bits)),
        direction_(data::random_weights(f_.x.size(), f_.float_bits, random)),
        weights_(f_.y.size() == 1 ? std::vector{1.0} : data::random_weights(f_.y.size(), f_.float_bits, random)),
        gradient_(f_.reverse(weights_)) {}

  Comparison run() {
    const std::size_t inputs = f_.x.size();
    const std::size_t groups = inputs <= kMostSingleInputs ? inputs : kGroups;
    for (std::size_t i = 0; i < groups; ++i) examine({i * inputs / groups, (i + 1) * inputs / groups});
    for (int split = 0; split < kMostSplits && !troubled_.empty(); ++split) {
      const Group group = troubled_.front();
      troubled_.pop_front();
      examine({group.begin, std::midpoint(group.begin, group.end)});
      examine({std::midpoint(group.begin, group.end), group.end});
    }
    return result_;
  }

 private:
  void examine(Group group) {
    const Slopes slopes = measure(group);
    const Verdict verdict = slopes.verdict();
    if (verdict != Verdict::kAgrees && group.size() > 1) {
      return verdict == Verdict::kWrong ? troubled_.push_front(group) : troubled_.push_back(group);
    }
    switch (verdict) {
      case Verdict::kAgrees: result_.agreeing += group.size(); break;
      case Verdict::kWrong: ++result_.wrong; break;
      case Verdict::kKink: ++result_.at_kinks; return;
      case Verdict::kUnknown: return;
    }
    const auto concern = [](const Slopes& s) { return std::pair(s.verdict(), s.relative_error()); };
    if (group.size() == 1 && (!result_.worst || concern(slopes) > concern(*result_.worst))) result_.worst = slopes;
  }

  Slopes measure(Group group) const {
    Slopes slopes{.input = group.begin};
    std::vector<double> dx(f_.x.size());
    double magnitude = 0;
    for (std::size_t i = group.begin; i < group.end; ++i) {
      dx[i] = group.size() == 1 ? 1 : direction_[i];
      slopes.reverse += gradient_[i] * dx[i];
      if (std::isfinite(f_.x[i])) magnitude = std::max(magnitude, std::abs(f_.x[i]));
    }
    const std::vector<double> dy = f_.forward(dx);
    slopes.forward = std::inner_product(dy.begin(), dy.end(), weights_.begin(), 0.0);

    FiniteDifference numeric([&](double step) { return change_along(dx, step); }, magnitude, f_.float_bits);
    slopes.reverse_verdict = numeric.judge(slopes.reverse);
    // The language lets forward mode give NaN when the zero tangent of another input meets an infinite slope.
    const bool excused = std::isnan(slopes.forward) && gradient_.size() > 1 && !data::all_finite(gradient_);
    slopes.forward_verdict = excused ? slopes.reverse_verdict : numeric.judge(slopes.forward);
    slopes.numeric = numeric.slope();

    // Where the differences allow several slopes, or find none, the two modes must still give one.
    const bool is_open = slopes.verdict() == Verdict::kKink || slopes.verdict() == Verdict::kUnknown;
    if (is_open && !excused && contradict(slopes.forward, slopes.reverse)) {
      slopes.forward_verdict = slopes.reverse_verdict = Verdict::kWrong;
    }
    return slopes;
  }

  bool contradict(double a, double b) const {
    if (!std::isfinite(a) || !std::isfinite(b)) return a != b && !(std::isnan(a) && std::isnan(b));
    return std::abs(a - b) > std::cbrt(epsilon_) * std::max({std::abs(a), std::abs(b), 1.0});
  }

  FiniteDifference::Change change_along(std::span<const double> dx, double step) const {
    std::vector<double> x = f_.x;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (dx[i] != 0) x[i] = data::round_to_float(x[i] + step * dx[i], f_.float_bits);
    }
    const std::vector<double> y = f_.evaluate(x);
    if (y.size() != f_.y.size()) return {std::numeric_limits<double>::quiet_NaN(), 0};
    // Subtracting before summing keeps a large output from drowning a small one. Rounding errors add in quadrature.
    FiniteDifference::Change change{0, 0};
    for (std::size_t i = 0; i < y.size(); ++i) {
      change.amount += weights_[i] * (y[i] - f_.y[i]);
      change.rounding = std::hypot(change.rounding, 2 * epsilon_ * weights_[i] * y[i]);
    }
    return change;
  }

  const Differentiable& f_;
  double epsilon_;
  std::vector<double> direction_;  // How the inputs of a group move.
  std::vector<double> weights_;    // How the outputs are summed.
  std::vector<double> gradient_;
  std::deque<Group> troubled_;  // The wrong ones first.
  Comparison result_;
};

}  // namespace

Verdict Slopes::verdict() const { return std::max(forward_verdict, reverse_verdict); }

double Slopes::relative_error() const {
  if (!std::isfinite(reverse)) return std::numeric_limits<double>::infinity();
  const double spread = std::fmax(std::abs(reverse - numeric), std::abs(forward - numeric));
  // Among slopes that should be zero, rounding is all there is, and is not worth pointing at.
  constexpr double kSmallestScale = 1e-3;
  return spread / std::max(std::abs(numeric), kSmallestScale);
}

Comparison compare_slopes(const Differentiable& function, data::Random& random) {
  return Comparer(function, random).run();
}

}  // namespace ksc::gradcheck
