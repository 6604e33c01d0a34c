#include "codegen/c_interface.h"

#include <algorithm>

#include "codegen/c_signature.h"
#include "codegen/public_types.h"
#include "support/cpp_identifier.h"
#include "support/error.h"

namespace ksc::codegen {
namespace {

constexpr std::string_view kConventions =
    "Arguments are borrowed for the length of a call, and may have any strides. Each function returns KS_OK, or "
    "another\n"
    "status and no results. The caller frees each DLManagedTensor by `tensor->deleter(tensor)`, on any thread. A null\n"
    "place for a result discards it. The forms named `_into` write into the caller's tensors, which must have the\n"
    "right sizes and overlap no argument.";

std::string float_type(CTarget target) { return target.float_bits == 32 ? "float" : "double"; }

// One C function, which calls the C++ function of its entry.
class CFunction {
 public:
  CFunction(const types::Program& program, const types::Entry& entry, CTarget target, CResults results)
      : function_(program[entry.function]),
        entry_(entry),
        signature_(c_signature(function_, entry)),
        target_(target),
        results_(results) {
    for (const std::vector<CLeaf>& leaves : signature_.parameters) {
      for (const CLeaf& leaf : leaves) add_slot(leaf, leaf.type.is_tensor() ? "const DLTensor*" : scalar_type(leaf));
    }
    for (const CLeaf& leaf : signature_.result) {
      const char* tensor = results == CResults::kNew ? "DLManagedTensor**" : "const DLTensor*";
      add_slot(leaf, leaf.type.is_tensor() ? tensor : scalar_type(leaf) + "*");
    }
  }

  bool gives_tensors() const { return std::ranges::any_of(signature_.result, is_passed_tensor); }

  std::string declaration(const std::string& name) const {
    return declare(name, [&](std::size_t k) { return slots_[k].identifier; });
  }

  // Its parameters are numbered, so that they hide nothing.
  void define(const std::string& name, Code& code) const {
    code.line("KS_NOINLINE static {} try {{", declare("ksc_body_of_" + name, slot_name));
    emit_body(code);
    Strings arguments;
    while (arguments.size() < slots_.size()) arguments.push_back(slot_name(arguments.size()));
    arguments.emplace_back("stream");
    code.line("KS_C_EXPORT KS_ANY_CPU {} {{", declare(name, slot_name));
    code.line("return ks::detail::c::suits_this_cpu() ? ksc_body_of_{}({}) : KS_RUNTIME_ERROR;", name, join(arguments));
    code.add("}");
  }

 private:
  struct Slot {
    std::string type;
    std::string identifier;
  };

  static bool is_passed_tensor(const CLeaf& leaf) { return leaf.type.is_tensor() && !leaf.is_dropped; }
  static std::string slot_name(std::size_t k) { return fmt::format("slot{}", k); }

  std::string scalar_type(const CLeaf& leaf) const {
    switch (leaf.type.scalar) {
      case ir::Scalar::kUnit: return "ks::Unit";
      case ir::Scalar::kBool: return "bool";
      case ir::Scalar::kInt: return "int64_t";
      case ir::Scalar::kFloat: return float_type(target_);
      case ir::Scalar::kString: return "const char*";
      case ir::Scalar::kFloat16:
      case ir::Scalar::kBFloat16:
      case ir::Scalar::kRecord: break;
    }
    throw InternalError("a scalar has no form in C");
  }

  void add_slot(const CLeaf& leaf, std::string type) {
    if (leaf.is_dropped) return;
    std::string name = leaf.name;
    std::erase(name, ']');
    std::string identifier = cpp_identifier(name);
    while (!taken_.insert(identifier).second) identifier += '_';
    slots_.push_back({std::move(type), identifier});
  }

  std::string declare(const std::string& name, const std::function<std::string(std::size_t)>& name_of_slot) const {
    Strings parameters;
    for (const Slot& slot : slots_) parameters.push_back(slot.type + ' ' + name_of_slot(parameters.size()));
    parameters.emplace_back("void* stream");
    return fmt::format("ks_status {}({})", name, join(parameters));
  }

  // `slot` is its name in C++, then as a string for messages.
  std::string argument(const CLeaf& leaf, const std::string& slot) const {
    if (leaf.type.is_dense())
      return fmt::format("ksc_c::view<ksc_space, const {}, {}>({})", scalar_type(leaf), leaf.type.axes, slot);
    return fmt::format("ksc_c::ragged<ksc_space, {}, {}>({})", scalar_type(leaf), join(level_ranks(leaf.type)), slot);
  }

  void emit_body(Code& code) const {
    std::size_t next = 0;
    const auto labelled_slot = [&] {
      const std::size_t k = next++;
      return fmt::format("{}, {}", slot_name(k), quote(slots_[k].identifier));
    };
    PublicTypes public_types(target_.float_bits, target_.is_cuda);
    Strings arguments;
    for (const std::vector<CLeaf>& leaves : signature_.parameters) {
      Strings parts;
      std::vector<ir::Type> stored;
      for (const CLeaf& leaf : leaves) {
        stored.push_back(leaf.type);
        parts.push_back(leaf.is_dropped            ? "std::tuple<>()"
                        : leaf.type.is_tensor()    ? argument(leaf, labelled_slot())
                        : leaf.type == ir::kString ? "ks::detail::c::text(" + labelled_slot() + ")"
                                                   : slot_name(next++));
      }
      const std::size_t k = arguments.size();
      arguments.push_back(public_types.value(function_.parameters[k].type, stored, parameter_role(entry_, k), parts));
    }

    Strings places;
    Strings values;
    std::vector<bool> is_string;
    const Strings parts = public_leaves(function_.result, "value");
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const CLeaf& leaf = signature_.result[k];
      if (results_ == CResults::kInto && is_passed_tensor(leaf)) {
        arguments.push_back(fmt::format("ks::out(ksc_c::view<ksc_space, {}, {}>({}))", scalar_type(leaf),
                                        leaf.type.axes, labelled_slot()));
      } else if (!leaf.is_dropped) {
        places.push_back(slot_name(next++));
        values.push_back(leaf.type.is_tensor() ? "ksc_c::to_c(" + parts[k] + ")" : parts[k]);
        is_string.push_back(leaf.type == ir::kString);
      }
    }
    for (std::size_t k = 0; results_ == CResults::kInto && k < values.size(); ++k)
      values[k] = values.size() == 1 ? "value" : fmt::format("std::get<{}>(value)", k);

    if (target_.is_cuda) arguments.emplace_back("static_cast<cudaStream_t>(stream)");
    // In C the status tells of a check that fails on the device. Work without checks is not waited for.
    if (target_.is_cuda) {
      code.add(
          "const ks::cuda::detail::Call call(static_cast<cudaStream_t>(stream), "
          "ks::cuda::detail::Returns::kWhenChecked);");
    } else {
      code.add("static_cast<void>(stream);");
    }
    code.line("{}::{}::{}({});", values.empty() ? "" : "auto value = ", kCppBehindC, entry_.identifier,
              join(arguments));
    for (std::size_t k = 0; k < values.size(); ++k)
      code.line("auto part{} = {};", k, is_string[k] ? "ks::detail::c::c_string(" + values[k] + ")" : values[k]);
    for (std::size_t k = 0; k < values.size(); ++k) code.line("ks::detail::c::deliver({}, part{});", places[k], k);
    code.add("return KS_OK;");
    code.add("} catch (...) {");
    code.add("return ks::detail::c::record_failure();");
    code.add("}");
  }

  const types::Function& function_;
  const types::Entry& entry_;
  CSignature signature_;
  CTarget target_;
  CResults results_;
  std::vector<Slot> slots_;
  std::set<std::string> taken_ = {"stream", "DLTensor", "DLManagedTensor", "int64_t"};
};

std::string prefix_of(std::string name_space) {
  for (std::size_t at = 0; (at = name_space.find("::")) != std::string::npos;) name_space.replace(at, 2, "_");
  return name_space;
}

}  // namespace

Code emit_c_basics(const std::string& prefix, bool is_cuda) {
  Code code;
  const std::string_view runtime = is_cuda ? "ks::cuda" : "ks";
  code.line("#include \"ks/{}.h\"", is_cuda ? "cuda/detail/dlpack" : "detail/c_boundary");
  code.add("#include \"ks/detail/cpu_check.h\"");
  code.add("namespace ksc_c = ks::detail::c;");
  code.line("using ksc_space = {}::detail::{}Space;", runtime, is_cuda ? "Device" : "Host");
  code.line("KS_C_EXPORT KS_ANY_CPU int {}_version() {{ return KS_C_VERSION; }}", prefix);
  code.line("KS_C_EXPORT KS_ANY_CPU const char* {}_last_error() {{ return ks::detail::c::last_error; }}", prefix);
  code.line("KS_NOINLINE static void ksc_body_of_release() try {{ {}::release_memory(); }} catch (...) {{}}", runtime);
  code.line("KS_C_EXPORT KS_ANY_CPU void {}_release_memory() {{", prefix);
  code.add("if (ks::detail::c::missing_extension() == nullptr) ksc_body_of_release();");
  code.add("}");
  if (is_cuda)
    code.line("KS_C_EXPORT void {}_set_allocator(const ks_allocator* given) {{ ks::cuda::set_allocator(given); }}",
              prefix);
  return code;
}

CInterface emit_c_interface(const types::Program& program, std::span<const types::Entry> entries,
                            const std::string& name_space, CTarget target) {
  const std::string prefix = prefix_of(name_space);
  Code definitions = emit_c_basics(prefix, target.is_cuda);
  Code declarations;
  declarations.comment("The KS_C_VERSION that the library was built with.");
  declarations.line("int {}_version(void);", prefix);
  declarations.comment("The message of this thread's latest failure, which lasts until its next.");
  declarations.line("const char* {}_last_error(void);", prefix);
  declarations.comment("Gives back to the system the memory that this thread keeps for later calls.");
  declarations.line("void {}_release_memory(void);", prefix);

  std::map<std::string, std::string> owners;
  for (const char* own : {"version", "last_error", "release_memory"}) owners[own] = "a function of every library";
  if (target.is_cuda) {
    declarations.comment(
        "Where results and temporaries get their memory from now on. Null stands for the library's pool.");
    declarations.line("void {}_set_allocator(const ks_allocator* allocator);", prefix);
    owners["set_allocator"] = "a function of every library for CUDA";
  }
  for (const types::Entry& entry : entries) {
    const types::Function& function = program[entry.function];
    declarations.add("");
    emit_signature_comment(function, entry, declarations);
    for (const CResults results : {CResults::kNew, CResults::kInto}) {
      const CFunction form(program, entry, target, results);
      if (results == CResults::kInto && !form.gives_tensors()) break;
      const std::string identifier = entry.identifier + (results == CResults::kInto ? "_into" : "");
      const std::string name = prefix + '_' + identifier;
      const std::string owner = fmt::format("`{}` of {}", entry.name, function.argument.to_string());
      if (const auto [other, is_new] = owners.try_emplace(identifier, owner); !is_new) {
        throw UserError(fmt::format("{} and {} would both be `{}` in C; choose an identifier with --export "
                                    "'NAME=identifier'",
                                    other->second, owner, name),
                        function.location);
      }
      declarations.line("{};", form.declaration(name));
      form.define(name, definitions);
    }
  }

  Code conventions;
  conventions.comment(kConventions);
  conventions.comment(target.is_cuda ? "Tensors are on the current CUDA device, and `stream` is a cudaStream_t."
                                     : "Tensors are on the CPU, and `stream` is ignored.");
  return {fmt::format("// Generated by ksc. Edit the .ks source instead.\n//\n{}// A Float is a {}.\n"
                      "#pragma once\n\n#include <ks/c.h>\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}\n"
                      "#ifdef __cplusplus\n}}\n#endif\n",
                      conventions.text(), float_type(target), declarations.text()),
          definitions.text()};
}

}  // namespace ksc::codegen
