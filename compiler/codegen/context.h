// What the parts of the C++ emitter share.
#pragma once

#include <fmt/core.h>

#include <map>
#include <set>
#include <string>

#include "codegen/options.h"
#include "ir/call_graph.h"
#include "types/program.h"

namespace ksc::codegen {

using Strings = std::vector<std::string>;

std::string join(const Strings& items, std::string_view separator = ", ");
// A C++ string literal for any bytes.
std::string quote(std::string_view text);
// Fowler, Noll and Vo's hash, which unlike std::hash is the same everywhere.
std::uint64_t fingerprint(std::string_view text);

// Lines of code, indented by the braces that they open and close.
class Code {
 public:
  Code() = default;
  explicit Code(std::size_t level) : level_(level) {}

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  void add(std::string_view line);
  // Any text, made safe to stand in comments.
  void comment(std::string_view text);
  void append(const Code& other) { text_ += other.text_; }
  const std::string& text() const { return text_; }
  std::size_t count_lines() const;

 private:
  std::string text_;
  std::size_t level_ = 0;
};

// A loop that has a C++ function to itself.
struct Nest {
  std::string parameters;
  Code body;
};

class Context {
 public:
  Context(const ir::Module& ir, const Sources& sources, const Options& chosen)
      : module(ir), graph(ir), options(chosen), sources_(sources) {}

  const ir::Module& module;
  const ir::CallGraph graph;
  const Options& options;

  // What the code so far needs before it.
  std::set<std::string> headers;
  std::set<std::string> device_headers;
  std::set<std::string> externals;
  std::map<std::string, std::string> instances;  // See `prebuild`. Each declaration has its header.
  std::vector<Nest> nests;
  Code records;
  Code kernels;
  Code kernel_declarations;
  Code reports;  // The host functions that throw the errors of kernels.

  static std::string header(std::string_view name) { return fmt::format("\"ks/{}.h\"", name); }
  void include(std::string_view runtime_header) { headers.insert(header(runtime_header)); }
  // Includes the header, and names an instance of a template in it that is slow to compile. See Note [Units].
  void prebuild(std::string_view runtime_header, const std::string& declaration);
  // The same for a function template that has one parameter, the C++ type for `type`.
  void prebuild(std::string_view runtime_header, std::string_view function, ir::Type type);
  void include_scalar(ir::Scalar scalar);
  void include_for_kernels(std::string_view name) {
    device_headers.insert(header(fmt::format("cuda/detail/device/{}", name)));
  }
  // The namespace of the tensor types.
  std::string_view runtime() const { return options.is_cuda ? "ks::cuda" : "ks"; }
  std::string where(Location location) const { return quote(sources_.describe(location)); }
  std::string name_of(ir::FunctionId function) const;

  // The type that owns a value, and the one that only borrows it.
  std::string owner_type(ir::Type type);
  std::string borrower_type(ir::Type type);
  // "T, Rank", for a tensor.
  std::string tensor_arguments(ir::Type type);
  std::string constant(ir::Value value);
  // The struct for the fields of a record.
  std::string record_type(const std::vector<ir::Type>& fields);
  // Gives the name of its function, which equal nests share.
  std::string add_nest(Nest nest);
  static std::string name_of_nest(std::size_t number) { return fmt::format("nest{}", number); }

 private:
  const Sources& sources_;
  std::map<std::vector<ir::Type>, std::string> record_types_;
  std::map<std::string, std::size_t> nest_numbers_;  // By their text.
};

// scalars.cpp
std::string scalar_expression(Context& context, const ir::Inst& inst,
                              const std::function<std::string(ir::Value)>& name);

// cpu_body.cpp and cuda/host.cpp
void emit_cpu_function(Context& context, ir::FunctionId id, const std::vector<ir::Type>& declared_results,
                       Code& declarations, Code& definitions);
void emit_cuda_function(Context& context, ir::FunctionId id, const std::vector<ir::Type>& declared_results,
                        Code& declarations, Code& definitions);

// An exported function, as its two bodies see it.
struct Export {
  const types::Entry& entry;
  const types::Function& function;
  const ir::Entry& bodies;
  std::vector<ir::Type> params;
  std::vector<ir::Type> results;

  // A call of the right body. Each nested argument is a `Nested`, and each tensor result a `Result`.
  void emit_call(Context& context, const Strings& arguments, const Strings& outputs, Code& code) const;
  // The result leaves that are not tensors, after that call.
  std::string scalar_result(std::size_t leaf) const;

 private:
  void emit_choice_of_body(Context& context, const Strings& arguments, const Strings& outputs, Code& code) const;
};

// What one namespace calls the struct of each form of a record, by the struct's home.
using StructNames = std::map<std::string, std::string>;

// exports.cpp, plugin.cpp and binding.cpp
void emit_public_functions(Context& context, const Export& exported, const std::string& internals,
                           const StructNames& structs, Code& declarations, Code& definitions);
void emit_plugin_functions(Context& context, const Export& exported, std::size_t number, Code& code);
void emit_binding(Context& context, const Export& exported, const std::string& internals, Code& code);

}  // namespace ksc::codegen
