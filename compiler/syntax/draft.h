// Reads a file that is still being typed, whose brackets may not pair up.
#pragma once

#include <cstdint>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/sexpr.h"
#include "syntax/token.h"

namespace ksc::syntax {

struct Draft {
  // What `read` gives if nothing is at fault. A list that is never closed reaches to the token that ends it.
  std::vector<SExpr> forms;
  std::vector<Token> tokens;
  std::vector<Diagnostic> faults;
  // The declarations that hold those. Their forms are guesses, so any other error in them may be false.
  std::vector<Location> guesses;

  std::vector<Token>::const_iterator first_token_from(std::uint32_t offset) const;
};

Draft read_draft(const Sources& sources, FileId file);

}  // namespace ksc::syntax
