// An export as C sees it: with a parameter or a result for each scalar and each tensor.
#pragma once

#include <string>
#include <vector>

#include "ir/storage.h"
#include "types/program.h"

namespace ksc::codegen {

struct CLeaf {
  std::string name;  // `x`, or `p[1][0]` for a part of a tuple, or `b.mass` for a field.
  ir::Type type;
  bool is_dropped = false;  // It carries nothing, so C neither passes nor receives it.
};

struct CSignature {
  std::vector<std::vector<CLeaf>> parameters;
  std::vector<CLeaf> result;
};

// Throws a UserError if a type has no form in C.
CSignature c_signature(const types::Function& function, const types::Entry& entry, const ir::Storage& storage = {});

}  // namespace ksc::codegen
