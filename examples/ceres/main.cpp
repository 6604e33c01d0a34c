// Solves a bundle adjustment and a pose graph with Ceres. With --time, races their cost functions against Ceres's own.
#include <cstdio>
#include <exception>
#include <string_view>

#include "problems.h"
#include "timing.h"

namespace {

using Maker = LeastSquares (*)(Derivatives);

bool report_solution(const char* name, Maker make) {
  LeastSquares task = make(Derivatives::kKsc);
  const ceres::Solver::Summary summary = solve(task);
  std::printf("%s: %s\n", name, summary.BriefReport().c_str());
  return summary.termination_type == ceres::CONVERGENCE;
}

void report_times(const char* name, Maker make) {
  const LeastSquares ours = make(Derivatives::kKsc);
  const LeastSquares theirs = make(Derivatives::kAutoDiff);
  Stopwatch ksc(ours.problem);
  Stopwatch peer(theirs.problem);
  for (int lap = 0; lap < 1000; ++lap) {
    ksc.lap();
    peer.lap();
  }
  std::printf("%s: ksc %.0f ns, AutoDiffCostFunction %.0f ns, ratio %.2f\n", name, ksc.nanoseconds(),
              peer.nanoseconds(), peer.nanoseconds() / ksc.nanoseconds());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1) {
    const bool adjusted = report_solution("bundle adjustment", make_bundle_adjustment);
    return report_solution("pose graph", make_pose_graph) && adjusted ? 0 : 1;
  }
  if (argc > 2 || std::string_view(argv[1]) != "--time") {
    std::fputs("usage: least_squares [--time]\n", stderr);
    return 2;
  }
  report_times("bundle adjustment", make_bundle_adjustment);
  report_times("pose graph", make_pose_graph);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
