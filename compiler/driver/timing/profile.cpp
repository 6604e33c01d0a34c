#include "driver/timing/profile.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "codegen/origin_marks.h"
#include "driver/system/process.h"
#include "driver/timing/durations.h"
#include "support/error.h"
#include "support/files.h"
#include "support/utf8.h"

namespace ksc::driver {
namespace {

using Origins = std::map<std::uintptr_t, std::optional<ir::Origin>>;

// For each address, addr2line prints it, then its place, and then that of each call that was inlined around it.
void look_up(const MachineCode& library, Origins& origins) {
  const std::string program = environment("ADDR2LINE").empty() ? "addr2line" : environment("ADDR2LINE");
  if (!find_program(program))
    throw UserError(fmt::format("--profile needs `{}`; install binutils, or set ADDR2LINE", program));
  const ScratchFolder scratch;
  std::vector<std::string> command = {program, "--addresses", "--inlines", "--exe", library.path};
  for (const auto& [address, origin] : origins) command.push_back(fmt::format("{:#x}", address - library.base));
  if (!run_process(command, scratch / "places"))
    throw UserError(fmt::format("`{}` cannot read the compiled program: {}", program, read_file(scratch / "places")));

  std::istringstream lines(read_file(scratch / "places"));
  std::optional<ir::Origin>* current = nullptr;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("0x")) current = &origins[library.base + std::stoull(line, nullptr, 16)];
    if (current != nullptr && !*current) *current = codegen::read_origin(line);
  }
}

std::string cell(double seconds, double total) {
  return fmt::format("{:>15}",
                     seconds == 0 ? "" : fmt::format("{} {:3.0f}%", duration_text(seconds), 100 * seconds / total));
}

std::string describe(const Sources& sources, SourceLine line) {
  constexpr std::size_t kLongest = 80;
  if (!line.file) return "(no line: passing arguments and results)";
  std::string_view text = sources.line(line.file, line.number);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return fmt::format("{}:{}: {}", std::filesystem::path(sources.path(line.file)).filename().string(), line.number,
                     replace_controls(abbreviate(text, kLongest), ' '));
}

}  // namespace

Profile make_profile(const Sources& sources, const MachineCode& library, std::span<const CallStack> stacks,
                     double seconds) {
  Origins origins;
  for (const CallStack& stack : stacks) {
    for (const std::uintptr_t address : stack) {
      Dl_info owner{};
      if (origins.contains(address) || dladdr(reinterpret_cast<void*>(address), &owner) == 0) continue;
      if (reinterpret_cast<std::uintptr_t>(owner.dli_fbase) == library.base) origins.try_emplace(address);
    }
  }
  if (origins.empty()) return {{SourceLine{}, {.forward = seconds}}};
  look_up(library, origins);

  // The others were taken while ksc made ready for the calls.
  const auto is_in_library = [&](const CallStack& stack) {
    return std::ranges::any_of(stack, [&](std::uintptr_t address) { return origins.contains(address); });
  };
  const double share = seconds / static_cast<double>(std::ranges::count_if(stacks, is_in_library));
  Profile profile;
  for (const CallStack& stack : stacks) {
    if (!is_in_library(stack)) continue;
    const auto innermost = std::ranges::find_if(
        stack, [&](std::uintptr_t address) { return origins.contains(address) && origins[address]; });
    const ir::Origin origin = innermost == stack.end() ? ir::Origin{} : *origins[*innermost];
    LineSeconds& line = profile[{origin.location.file, sources.line_column(origin.location).line}];
    (origin.in_reverse_pass ? line.reverse : line.forward) += share;
  }
  return profile;
}

std::string tabulate(const Sources& sources, const Profile& function, const Profile* derivative) {
  // The function may take derivatives itself, and is then still one column.
  std::map<SourceLine, std::array<double, 3>> rows;
  double function_total = 0, derivative_total = 0;
  for (const auto& [line, seconds] : function) function_total += rows[line][0] = seconds.forward + seconds.reverse;
  for (const auto& [line, seconds] : derivative != nullptr ? *derivative : Profile()) {
    rows[line][1] = seconds.forward;
    rows[line][2] = seconds.reverse;
    derivative_total += seconds.forward + seconds.reverse;
  }

  std::string table = fmt::format("{:>15}", "function");
  if (derivative != nullptr) table += fmt::format(" {:>15} {:>15}", "forward pass", "reverse pass");
  table += "  line\n";
  for (const auto& [line, seconds] : rows) {
    table += cell(seconds[0], function_total);
    if (derivative != nullptr)
      table += fmt::format(" {} {}", cell(seconds[1], derivative_total), cell(seconds[2], derivative_total));
    table += fmt::format("  {}\n", describe(sources, line));
  }
  return table;
}

}  // namespace ksc::driver
