// Fits the river by gradient descent, from the header that build_header.py writes. It needs no Python:
//
//   python build_header.py . && c++ -std=c++20 -O2 -I"$(ksc --include-dir)" main.cpp -o fit && ./fit < spring.txt
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "river.h"

int main() {
  std::vector<double> rain, temperature, gauge;
  for (double r = 0, t = 0, g = 0; std::cin >> r >> t >> g;) {
    rain.push_back(r);
    temperature.push_back(t);
    gauge.push_back(g);
  }
  if (gauge.empty() || !std::cin.eof()) {
    std::fputs("each line of the input must hold a day's rain, temperature and flow\n", stderr);
    return EXIT_FAILURE;
  }

  std::vector<double> w{std::log(1.0), std::log(20.0), std::log(1.0)}, slope(w.size());
  double misfit = 0;
  for (int step = 0; step < 2000; ++step) {
    misfit = river::value_and_grad_misfit(w, rain, temperature, gauge, ks::out(slope));
    for (std::size_t k = 0; k < w.size(); ++k) w[k] -= 0.01 * slope[k];
  }
  std::printf("misfit %.4f\n", misfit);
  std::printf("melt rate %.1f, capacity %.0f, share %.1f\n", std::exp(w[0]), std::exp(w[1]), std::exp(w[2]));
}
