// The structs that stand for records, and their names in the exports' namespace and in `ks::external`.
#pragma once

#include "codegen/context.h"

namespace ksc::codegen {

struct RecordStructs {
  Code definitions;   // To go before the user's headers, whose bodies of `edef`s use them.
  Code aliases;       // To go in the exports' namespace.
  StructNames names;  // Those that the aliases give.
};

// `exports` are those that get public functions.
RecordStructs define_record_structs(Context& context, const types::Program& program, std::span<const Export> exports);

}  // namespace ksc::codegen
