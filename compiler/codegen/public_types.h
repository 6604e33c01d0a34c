// The types that C++ callers and callees see, and the code that takes them apart into leaves and puts them together.
#pragma once

#include <tuple>
#include <unordered_map>

#include "codegen/context.h"

namespace ksc::codegen {

// What a value is to the C++ that handles it.
enum class Role : std::uint8_t {
  kParameter,  // Its tensors are borrowed.
  kTangent,    // The same, and a tensor of empty tuples is an empty tuple.
  kResult,     // Its tensors are owned, and a tensor of empty tuples is an empty tuple.
};

Role parameter_role(const types::Entry& entry, std::size_t parameter);
// Whether the leaf is an empty tuple in C++.
bool is_dropped(ir::Type leaf, Role role);
// The rank of each level of a tensor, from the outside.
Strings level_ranks(ir::Type leaf);

// One form of a record: owned or borrowed, and alone or as the element of a tensor, which is a record of tensors.
struct RecordStruct {
  std::string name;
  // Its namespace within `ks::records`, which is named by the definition, so that all headers with this form share it.
  std::string home;
  Code definition;
  bool has_declared_name = false;  // No suffix tells its form.

  std::string qualified_name() const { return fmt::format("ks::records::{}::{}", home, name); }
};

// Spells types and values, and defines the structs that they need. `stored` has the type of each leaf.
class PublicTypes {
 public:
  PublicTypes(int float_bits, bool is_cuda) : float_bits_(float_bits), is_cuda_(is_cuda) {}
  explicit PublicTypes(const Context& context)
      : PublicTypes(context.module.arithmetic.float_bits, context.options.is_cuda) {}

  std::string leaf(ir::Type stored, Role role) const;
  std::string type(types::Type type, std::span<const ir::Type> stored, Role role, const StructNames& names = {});
  // Puts together the expressions of its public leaves.
  std::string value(types::Type type, std::span<const ir::Type> stored, Role role, std::span<const std::string> leaves);
  // Those so far, each after any that it mentions.
  const std::vector<RecordStruct>& structs() const { return structs_; }

 private:
  // A part of a value. `ranks` are those of the tensors around it, from the outside.
  struct Part {
    Part(types::Type whole, std::span<const ir::Type> leaves, std::vector<int> around = {});
    std::vector<Part> parts() const;

    types::Type type;  // Neither a tensor nor opaque.
    std::span<const ir::Type> stored;
    std::vector<int> ranks;
  };

  std::string type_of(const Part& part, Role role, const StructNames& names);
  std::string value_of(const Part& part, Role role, std::span<const std::string>& leaves);
  RecordStruct struct_of(const Part& record, Role role);
  RecordStruct define_struct(const Part& record, Role role);

  int float_bits_;
  bool is_cuda_;
  std::vector<RecordStruct> structs_;
  std::unordered_map<types::Type, std::map<std::tuple<std::vector<int>, std::vector<ir::Type>, Role>, RecordStruct>>
      known_;
};

// These also include the headers that the leaves need.
std::string public_leaf_type(Context& context, ir::Type leaf, Role role);
std::string public_type(Context& context, types::Type type, Role role);
std::string public_type(Context& context, types::Type type, std::span<const ir::Type> stored, Role role,
                        const StructNames& names = {});
// From the leaves of generated code.
std::string public_value(Context& context, types::Type type, Role role, const Strings& leaves);

// The expression for each leaf of `whole`.
Strings public_leaves(types::Type type, const std::string& whole);
// What messages call each leaf, as in `model.layers[0]`.
Strings leaf_names(types::Type type, const std::string& whole);

// Between one public leaf and the form that generated code has for it. A nested tensor is there a `Nested`.
std::string from_public(Context& context, ir::Type leaf, Role role, const std::string& expression);
std::string to_public(Context& context, ir::Type leaf, Role role, const std::string& expression);

// The source's comment, and the signature as a program would write it.
void emit_signature_comment(const types::Function& function, const types::Entry& entry, Code& code);

}  // namespace ksc::codegen
