#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "driver/commands/commands.h"

namespace ksc::driver {

std::string explain(const Compilation& compilation, const pipeline::CompileOptions& options) {
  const Sources& sources = compilation.sources();
  // One form gives many loops: its forward and reverse passes, and a copy for each place that inlines it.
  std::map<std::tuple<FileId, int>, std::vector<std::string>> lines;
  for (const ir::Remark& remark : compilation.to_cpp(pipeline::Artifact::kRemarks, "", options).remarks) {
    const Location location = remark.origin.location;
    if (!location.file) continue;
    const auto [line, column] = sources.line_column(location);
    const std::string text =
        fmt::format("column {}{}: {}{}", column, remark.origin.in_reverse_pass ? ", reverse pass" : "",
                    remark.is_warning ? "warning: " : "", remark.text);
    std::vector<std::string>& known = lines[{location.file, line}];
    if (std::ranges::count(known, text) == 0) known.push_back(text);
  }
  if (lines.empty()) return fmt::format("{} has no loops.\n", compilation.requests().back().name);
  std::string report;
  for (const auto& [place, texts] : lines) {
    const auto [file, line] = place;
    report += fmt::format("{}:{}: {}\n", sources.path(file), line, sources.line(file, line));
    for (const std::string& text : texts) report += fmt::format("  {}\n", text);
  }
  return report;
}

void execute(const Explain& command, Sources& sources) {
  Compilation compilation({&command.file, 1}, sources, command.options.includes);
  compilation.add_entry(command.function);
  fmt::print("{}", explain(compilation, command.options));
}

}  // namespace ksc::driver
