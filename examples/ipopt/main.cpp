// Swings up a pole on a cart with Ipopt, over 10,000 variables. With --check, Ipopt first compares the derivatives of a
// small instance with finite differences.
#include <IpIpoptApplication.hpp>
#include <cstdio>
#include <exception>
#include <string_view>

#include "swing_up.h"

int main(int argc, char** argv) try {
  const bool checks = argc == 2 && std::string_view(argv[1]) == "--check";
  if (argc > 1 && !checks) {
    std::fputs("usage: swing_up [--check]\n", stderr);
    return 2;
  }

  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt = IpoptApplicationFactory();
  if (checks) ipopt->Options()->SetStringValue("derivative_test", "second-order");
  if (ipopt->Initialize() != Ipopt::Solve_Succeeded) return 1;

  auto* const problem = new SwingUp(checks ? 20 : 2000);
  const Ipopt::SmartPtr<Ipopt::TNLP> owner = problem;
  if (ipopt->OptimizeTNLP(owner) != Ipopt::Solve_Succeeded) return 1;
  std::printf("The least effort is %.2f\n", problem->effort());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
