#include <fmt/core.h>

#include "driver/commands/commands.h"
#include "pipeline/remarks.h"

namespace ksc::driver {

std::string explain(const Compilation& compilation, const pipeline::CompileOptions& options) {
  const Sources& sources = compilation.sources();
  const auto lines =
      pipeline::group_by_line(sources, compilation.to_cpp(pipeline::Artifact::kRemarks, "", options).remarks);
  if (lines.empty()) return fmt::format("{} has no loops.\n", compilation.requests().back().name);
  std::string report;
  for (const auto& [file, line, remarks] : lines) {
    report += fmt::format("{}:{}: {}\n", sources.path(file), line, sources.line(file, line));
    for (const auto& remark : remarks) report += fmt::format("  {}\n", remark.with_column());
  }
  return report;
}

void execute(const Explain& command, Sources& sources) {
  Compilation compilation({&command.file, 1}, sources, command.options.includes);
  compilation.add_entry(command.function);
  fmt::print("{}", explain(compilation, command.options));
}

}  // namespace ksc::driver
