#include "driver/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <set>

#include "driver/system/process.h"

namespace ksc::driver {

Colour colour_of_errors() {
  const bool wanted = isatty(STDERR_FILENO) && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return wanted ? Colour::kOn : Colour::kOff;
}

void print_error(const std::string& text) {
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

void print_warnings(const Sources& sources, std::span<const ir::Remark> remarks) {
  std::set<std::string> said;
  for (const ir::Remark& remark : remarks) {
    const std::string text = fmt::format("{}: warning: {}\n", sources.describe(remark.origin.location), remark.text);
    if (remark.is_warning && said.insert(text).second) std::fputs(text.c_str(), stderr);
  }
}

void exit_with(const Sources& sources, const UserError& error) {
  static std::mutex first_caller;
  first_caller.lock();
  print_error(render(sources, error, colour_of_errors()));
  _exit(1);
}

}  // namespace ksc::driver
