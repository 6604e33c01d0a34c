#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "driver/commands/commands.h"

namespace ksc::driver {

void execute(const Explain& command, Sources& sources) {
  Compilation compilation({&command.file, 1}, sources, command.options.includes);
  compilation.add_entry(command.function);
  // One form gives many loops: its forward and reverse passes, and a copy for each place that inlines it.
  std::map<std::tuple<FileId, int>, std::vector<std::string>> lines;
  for (const ir::Remark& remark : compilation.to_cpp(pipeline::Artifact::kRemarks, "", command.options).remarks) {
    const Location location = remark.origin.location;
    if (!location.file) continue;
    const auto [line, column] = sources.line_column(location);
    const std::string text =
        fmt::format("column {}{}: {}{}", column, remark.origin.in_reverse_pass ? ", reverse pass" : "",
                    remark.is_warning ? "warning: " : "", remark.text);
    std::vector<std::string>& known = lines[{location.file, line}];
    if (std::ranges::count(known, text) == 0) known.push_back(text);
  }
  if (lines.empty()) fmt::print("{} has no loops.\n", command.function.name);
  for (const auto& [place, texts] : lines) {
    const auto [file, line] = place;
    fmt::print("{}:{}: {}\n", sources.path(file), line, sources.line(file, line));
    for (const std::string& text : texts) fmt::print("  {}\n", text);
  }
}

}  // namespace ksc::driver
