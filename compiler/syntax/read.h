#pragma once

#include <optional>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/sexpr.h"
#include "syntax/token.h"

namespace ksc::syntax {

// The s-expressions of a file of valid UTF-8, or nothing if a token or a bracket is at fault. They point into
// `sources`.
std::optional<std::vector<SExpr>> read(const Sources& sources, FileId file, Diagnostics& diagnostics);

// All but the spaces. Any text has tokens, since faults are tokens too.
std::vector<Token> tokenize(const Sources& sources, FileId file);

}  // namespace ksc::syntax
