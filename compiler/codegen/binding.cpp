// The function that the Python package calls:
//
//   ks_status ksc_call(void* const* slots, void* stream);
//
// Each slot points to what the C function of the entry would take, and a failure's message is at ksc_last_error(). It
// goes straight to the entry's body, since the tuples of the C++ interface would take longer to compile than most do.
#include "codegen/c_interface.h"
#include "codegen/c_signature.h"
#include "codegen/public_types.h"

namespace ksc::codegen {
namespace {

class Binding {
 public:
  Binding(Context& context, const Export& exported, Code& code) : context_(context), exported_(exported), code_(code) {}

  void emit_body() {
    const CSignature signature = c_signature(exported_.function, exported_.entry, context_.module.storage);
    Strings arguments;
    for (const std::vector<CLeaf>& leaves : signature.parameters) {
      for (const CLeaf& leaf : leaves) arguments.push_back(read(leaf, fmt::format("in{}", arguments.size())));
    }
    // A function of no parameters takes the empty tuple.
    if (arguments.empty()) arguments.emplace_back("ks::Unit()");
    for (std::size_t k = 0; const CLeaf& leaf : signature.result) prepare(leaf, k++);
    exported_.emit_call(context_, arguments, outputs_, code_);
    code_.append(conversions_);
    code_.append(deliveries_);
  }

 private:
  std::string next_slot(std::string_view type) {
    return fmt::format("*static_cast<{} const*>(slots[{}])", type, slots_++);
  }
  std::string next_tensor(const CLeaf& leaf) { return next_slot("const DLTensor*") + ", " + quote(leaf.name); }

  // A function of ks/detail/binding_leaves.h, for this leaf.
  std::string helper(const std::string& name, const CLeaf& leaf) {
    context_.prebuild("detail/binding_leaves", "c::" + name, leaf.type);
    return fmt::format("ksc_c::{}<{}>", name, context_.owner_type(leaf.type));
  }

  std::string read(const CLeaf& leaf, std::string variable) {
    if (leaf.is_dropped) return from_public(context_, leaf.type, Role::kTangent, "");
    const std::string type = context_.owner_type(leaf.type);
    code_.line("const auto {} = {};", variable,
               leaf.type.is_tensor() ? fmt::format("{}({})", helper("read", leaf), next_tensor(leaf))
               : leaf.type == ir::kString
                   ? fmt::format("ksc_c::text({}, {})", next_slot("const char*"), quote(leaf.name))
                   : next_slot(type));
    return variable;
  }

  void give(std::size_t position, const std::string& c_type, const std::string& value) {
    conversions_.line("auto part{} = {};", position, value);
    deliveries_.line("ksc_c::deliver({}, part{});", next_slot(c_type + "*"), position);
  }

  void prepare(const CLeaf& leaf, std::size_t position) {
    const std::string type = context_.owner_type(leaf.type);
    if (!leaf.type.is_tensor()) {
      const std::string value = exported_.scalar_result(position);
      if (leaf.type == ir::kString) return give(position, "const char*", "ksc_c::c_string(" + value + ")");
      if (!leaf.is_dropped) give(position, type, value);
      return;
    }
    const std::string output = fmt::format("out{}", position);
    const CResults results = context_.options.results;
    if (results == CResults::kInto && !leaf.is_dropped) {
      code_.line("auto {} = {}({});", output, helper("output", leaf), next_tensor(leaf));
      outputs_.push_back(output + ".result");
      return conversions_.line("{}.deliver();", output);
    }
    code_.line("Result<{}> {};", type, outputs_.emplace_back(output));
    if (leaf.is_dropped) return;
    if (results == CResults::kCopied)
      return conversions_.line("{}({}, {});", helper("copy_into", leaf), output, next_tensor(leaf));
    give(position, "DLManagedTensor*", helper("give", leaf) + "(" + output + ")");
  }

  Context& context_;
  const Export& exported_;
  Code& code_;
  std::size_t slots_ = 0;
  Strings outputs_;
  Code conversions_{1};
  Code deliveries_{1};  // These cannot fail, so a call delivers all of its results or none.
};

}  // namespace

void emit_binding(Context& context, const Export& exported, const std::string& internals, Code& code) {
  const bool is_cuda = context.options.is_cuda;
  context.include("detail/binding_leaves");
  if (is_cuda) context.include("cuda");
  if (is_cuda && context.options.results != CResults::kNew) context.include("cuda/detail/download");
  code.append(emit_c_basics("ksc", is_cuda));
  code.line("namespace {}::detail {{", context.runtime());
  code.line("namespace ksc_internals = {};", internals);
  code.add("KS_C_EXPORT ks_status ksc_call(void* const* slots, void* stream) try {");
  if (is_cuda) code.add("const Call call(static_cast<cudaStream_t>(stream));");
  Binding(context, exported, code).emit_body();
  code.add("return KS_OK;");
  code.add("} catch (...) {");
  code.add("return ksc_c::record_failure();");
  code.add("}");
  code.line("}}  // namespace {}::detail", context.runtime());
}

}  // namespace ksc::codegen
