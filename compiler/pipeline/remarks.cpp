#include "pipeline/remarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ksc::pipeline {

std::string RemarksOfLine::Remark::with_column() const {
  return fmt::format("column {}{}: {}", column, in_reverse_pass ? ", reverse pass" : "", text);
}

std::string RemarksOfLine::Remark::without_column() const { return (in_reverse_pass ? "reverse pass: " : "") + text; }

std::vector<RemarksOfLine> group_by_line(const Sources& sources, std::span<const ir::Remark> remarks) {
  std::map<std::pair<FileId, int>, std::vector<RemarksOfLine::Remark>> lines;
  for (const auto& [origin, text, is_warning] : remarks) {
    if (!origin.location.file) continue;
    const auto [line, column] = sources.line_column(origin.location);
    const RemarksOfLine::Remark remark{column, origin.in_reverse_pass, (is_warning ? "warning: " : "") + text};
    auto& known = lines[{origin.location.file, line}];
    if (std::ranges::count(known, remark) == 0) known.push_back(remark);
  }
  std::vector<RemarksOfLine> grouped;
  for (auto& [place, of_line] : lines) grouped.push_back({place.first, place.second, std::move(of_line)});
  return grouped;
}

}  // namespace ksc::pipeline
