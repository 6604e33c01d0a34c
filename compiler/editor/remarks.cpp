#include "editor/remarks.h"

#include "pipeline/pipeline.h"
#include "types/entry.h"

namespace ksc::editor {

std::vector<pipeline::RemarksOfLine> find_remarks(Analysis& analysis) {
  types::Module& module = analysis.module();
  std::vector<types::Entry> entries = types::default_exports(module);
  if (Diagnostics absent; auto main = types::main_entry(module, absent)) entries.push_back(std::move(*main));
  std::vector<ir::Remark> remarks =
      pipeline::compile(analysis.sources(), module.program(), entries, pipeline::Artifact::kRemarks, "", {}).remarks;
  std::erase_if(remarks, [&](const ir::Remark& remark) { return remark.origin.location.file != analysis.file(); });
  return pipeline::group_by_line(analysis.sources(), remarks);
}

}  // namespace ksc::editor
