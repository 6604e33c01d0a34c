#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "syntax/load.h"
#include "types/annotation.h"
#include "types/derivation.h"
#include "types/derive.h"
#include "types/function_table.h"
#include "types/program.h"
#include "types/specialize.h"
#include "types/type_names.h"

namespace ksc::types {

// A `def` or `gdef` of a file that the user named.
struct Export {
  FunctionId base;
  std::vector<Derivation> derivations;
};

// A program, and all that is known of its names. Its parts refer to each other, so it stays where it is made.
struct Environment {
  // An entry may yet call a generic `def` at another type.
  std::shared_ptr<const std::vector<syntax::File>> files;
  bool has_headers = false;
  Program program;
  FunctionTable functions{program};
  Deriver deriver{program, functions};
  Specializer specializer{program, functions};
  TypeNames prelude_types;
  TypeNames user_types;
  // Functions whose declaration is at fault. A call that fails to find one is not a second error.
  std::set<std::string, std::less<>> faulty_names;
  std::vector<Export> exports;
  std::optional<std::vector<Annotation>> annotations;  // Only an editor asks for them.
};

}  // namespace ksc::types
