#pragma once

#include <vector>

#include "editor/analysis.h"
#include "pipeline/remarks.h"

namespace ksc::editor {

// What the optimiser says of the file's own loops, when it compiles `main` and each `def` and `gdef` for a CPU. This
// may take seconds. Needs: the program has no error.
std::vector<pipeline::RemarksOfLine> find_remarks(Analysis& analysis);

}  // namespace ksc::editor
