// The functions that a C++ application calls.
#include <algorithm>

#include "codegen/public_types.h"
#include "ir/leaves.h"
#include "ir/ragged.h"
#include "support/cpp_identifier.h"

namespace ksc::codegen {
namespace {

// The two forms of one export: one returns new tensors, and one writes into the caller's.
class Wrapper {
 public:
  Wrapper(Context& context, const Export& exported, const std::string& internals, const StructNames& structs,
          Code& interface, Code& code)
      : context_(context),
        exported_(exported),
        internals_(internals),
        structs_(structs),
        interface_(interface),
        code_(code),
        where_(context.where(exported.function.location)) {
    for (const auto& [home, name] : structs) taken_.insert(name);
    for (const types::Parameter& parameter : exported.function.parameters) {
      const Role role = parameter_role(exported.entry, declarations_.size());
      const std::string name = unused_name(cpp_identifier(parameter.name));
      const bool is_tuple = public_leaves(parameter.type, name).front() != name;
      const auto stored = std::span(exported.params).subspan(leaves_.size(), ir::leaf_count(parameter.type));
      const std::string type = public_type(context, parameter.type, stored, role, structs);
      declarations_.push_back(is_tuple || type.find("::Ragged") != std::string::npos
                                  ? fmt::format("const {}& {}", type, name)
                                  : fmt::format("{} {}", type, name));
      for (const std::string& leaf : public_leaves(parameter.type, name))
        leaves_.push_back({leaf, parameter.name, role});
    }
    if (context.options.is_cuda) stream_ = unused_name("stream");
  }

  void emit_returning() {
    open(public_type(context_, exported_.function.result, exported_.results, Role::kResult, structs_), declarations_);
    const Strings arguments = emit_arguments();
    Strings outputs;
    Strings leaves;
    for (const ir::Type leaf : exported_.results) {
      if (!leaf.is_tensor()) {
        leaves.push_back(to_public(context_, leaf, Role::kResult, exported_.scalar_result(leaves.size())));
        continue;
      }
      const std::string& output = outputs.emplace_back(fmt::format("ksc_out{}", outputs.size()));
      code_.line("Result<{}> {};", context_.owner_type(leaf), output);
      leaves.push_back(to_public(context_, leaf, Role::kResult, output + (leaf.is_dense() ? ".dense()" : ".nested()")));
    }
    exported_.emit_call(context_, arguments, outputs, code_);
    code_.line("return {};",
               PublicTypes(context_).value(exported_.function.result, exported_.results, Role::kResult, leaves));
    code_.add("}");
  }

  void emit_writing() {
    Strings declarations = declarations_;
    Strings names;
    Strings rest_types;
    Strings rest;
    const auto count = std::ranges::count_if(exported_.results, is_written);
    for (std::size_t k = 0; k < exported_.results.size(); ++k) {
      const ir::Type leaf = exported_.results[k];
      if (is_written(leaf)) {
        names.push_back(unused_name(count == 1 ? "out" : fmt::format("out{}", names.size() + 1)));
        declarations.push_back(fmt::format("{}::Out<{}, {}> {}", context_.runtime(),
                                           public_leaf_type(context_, {leaf.scalar}, Role::kResult), leaf.axes,
                                           names.back()));
      } else if (leaf.scalar != ir::Scalar::kUnit) {
        rest_types.push_back(public_leaf_type(context_, leaf, Role::kResult));
        rest.push_back(exported_.scalar_result(k));
      }
    }
    if (names.empty()) return;
    const std::string result = rest.empty()       ? "void"
                               : rest.size() == 1 ? rest_types.front()
                                                  : "std::tuple<" + join(rest_types) + ">";
    open(result, declarations);
    const Strings arguments = emit_arguments();
    Strings outputs;
    Strings written;
    for (const ir::Type leaf : exported_.results) {
      if (!leaf.is_tensor()) continue;
      const std::string output = fmt::format("ksc_out{}", outputs.size());
      outputs.push_back(is_written(leaf) ? output + ".result" : output);
      if (!is_written(leaf)) {
        code_.line("Result<{}> {};", context_.owner_type(leaf), output);
        continue;
      }
      code_.line("Output<{}> {}({});", context_.owner_type(leaf), output, names[written.size()]);
      written.push_back(output);
    }
    emit_overlap_check(arguments, written);
    exported_.emit_call(context_, arguments, outputs, code_);
    for (const std::string& output : written) code_.line("{}.deliver();", output);
    if (!rest.empty()) code_.line("return {};", rest.size() == 1 ? rest.front() : "{" + join(rest) + "}");
    code_.add("}");
  }

 private:
  struct Leaf {
    std::string expression;
    std::string parameter;
    Role role;
  };

  static bool is_written(ir::Type leaf) { return leaf.is_tensor() && leaf.scalar != ir::Scalar::kUnit; }

  void open(const std::string& result, Strings parameters) {
    if (!stream_.empty()) parameters.push_back("::cudaStream_t " + stream_);
    const std::string head = fmt::format("inline {} {}({}", result, exported_.entry.identifier, join(parameters));
    interface_.line("{}{});", head, stream_.empty() ? "" : " = nullptr");
    code_.add("");
    code_.line("{}) {{", head);
  }

  // Nor may it hide what the function's own body names.
  std::string unused_name(std::string name) {
    static const std::set<std::string> kUsed = {"ks",     "std",    "Array",  "Int",       "Result",
                                                "Output", "Nested", "Access", "contiguous"};
    while (name.starts_with("ksc_") && !name.ends_with('_')) name += '_';
    while (kUsed.contains(name) || !taken_.insert(name).second) name += '_';
    return name;
  }

  Strings emit_arguments() {
    code_.line("using {0}::Access, {0}::Array, {0}::Int, {0}::Nested, {0}::Output, {0}::Result, {0}::contiguous;",
               fmt::format("{}::detail", context_.runtime()));
    if (!stream_.empty()) code_.line("const ks::cuda::detail::Call ksc_call({});", stream_);
    code_.line("namespace ksc_internals = {};", internals_);
    Strings arguments;
    for (const Leaf& leaf : leaves_) {
      const ir::Type type = exported_.params[arguments.size()];
      const std::string value = from_public(context_, type, leaf.role, leaf.expression);
      arguments.push_back(type.is_tensor() ? fmt::format("ksc_in{}", arguments.size()) : value);
      if (type.is_tensor()) code_.line("const auto& {} = {};", arguments.back(), value);
    }
    // A function of no parameters takes the empty tuple.
    if (arguments.empty()) arguments.emplace_back("ks::Unit()");
    return arguments;
  }

  void emit_overlap_check(const Strings& arguments, const Strings& outputs) {
    code_.line("{}::detail::check_apart({}, {{", context_.runtime(), where_);
    const auto add = [&](const std::string& tensor) {
      code_.line("{}::detail::footprint({}),", context_.runtime(), tensor);
    };
    for (std::size_t k = 0; k < leaves_.size(); ++k) {
      const ir::Type type = exported_.params[k];
      if (is_written(type))
        add(join({type.is_dense() ? leaves_[k].expression : arguments[k], quote(leaves_[k].parameter)}));
    }
    for (const std::string& output : outputs) add(output + ".view");
    code_.add("});");
  }

  Context& context_;
  const Export& exported_;
  const std::string& internals_;
  const StructNames& structs_;
  Code& interface_;
  Code& code_;
  std::string where_;
  std::string stream_;  // The name of the last parameter, for CUDA.
  std::set<std::string> taken_;
  Strings declarations_;
  std::vector<Leaf> leaves_;
};

// The arguments by which a body takes a `Nested` as that type.
Strings pass_rows(Context& context, const std::string& nested, ir::Type taken, const std::string& where, Code& code) {
  if (taken.is_dense()) return {nested + ".dense()"};
  const std::string type = context.owner_type(taken);
  const std::string packed = nested + "_packed";
  code.line("const auto {} = {}.as_packed<{}>({});", packed, nested, type, where);
  if (!ir::has_flat_form(taken)) return {fmt::format("ks::detail::rebox<{}>({}, {})", type, packed, where)};
  Strings parts = {packed + ".scalars"};
  for (int level = 0; level < ir::ragged_levels(taken); ++level)
    parts.push_back(fmt::format("{}.offsets({})", packed, level));
  if (parts.size() < ir::flat_parts(taken).size()) parts.push_back(packed + ".row_sizes()");
  return parts;
}

}  // namespace

void Export::emit_call(Context& context, const Strings& arguments, const Strings& outputs, Code& code) const {
  emit_choice_of_body(context, arguments, outputs, code);
  if (context.options.is_cuda) code.line("ks::cuda::detail::finish_call({});", join(outputs));
}

void Export::emit_choice_of_body(Context& context, const Strings& arguments, const Strings& outputs, Code& code) const {
  const auto call = [&](ir::FunctionId body, const std::vector<ir::Type>& taken) {
    Strings all;
    for (std::size_t k = 0; k < params.size(); ++k) {
      const Strings passed = params[k].is_dense()
                                 ? Strings{arguments[k]}
                                 : pass_rows(context, arguments[k], taken[k], context.where(function.location), code);
      all.insert(all.end(), passed.begin(), passed.end());
    }
    all.insert(all.end(), outputs.begin(), outputs.end());
    return fmt::format("ksc_internals::{}({})", context.name_of(body), join(all));
  };
  Strings tests;
  for (std::size_t k = 0; k < params.size(); ++k) {
    const ir::Type taken = bodies.fast_params[k];
    if (taken != params[k]) tests.push_back(arguments[k] + (taken.is_dense() ? ".is_dense()" : ".has_dense_rows()"));
  }
  std::vector<ir::Type> scalars = results;
  std::erase_if(scalars, [](ir::Type leaf) { return leaf.is_tensor(); });
  if (bodies.general == bodies.fast)
    return code.line("{}{};", scalars.empty() ? "" : "const auto ksc_rest = ", call(bodies.fast, bodies.fast_params));

  // Each body returns several scalars in a struct of its own.
  if (scalars.size() == 1) code.line("{} ksc_rest;", context.owner_type(scalars.front()));
  if (scalars.size() > 1) code.line("ksc_internals::{}_results ksc_rest;", context.name_of(bodies.general));
  const std::string_view assignment = scalars.empty() ? "" : "ksc_rest = ";
  code.line("if ({}) {{", join(tests, " && "));
  const std::string fast_call = call(bodies.fast, bodies.fast_params);
  if (scalars.size() > 1) {
    Strings fields;
    while (fields.size() < scalars.size()) fields.push_back(fmt::format("ksc_fast.r{}", fields.size()));
    code.line("const auto ksc_fast = {};", fast_call);
    code.line("ksc_rest = {{{}}};", join(fields));
  } else {
    code.line("{}{};", assignment, fast_call);
  }
  code.add("} else {");
  code.line("{}{};", assignment, call(bodies.general, params));
  code.add("}");
}

std::string Export::scalar_result(std::size_t leaf) const {
  const auto scalars_before = [&](std::size_t end) {
    return std::ranges::count(std::span(results).first(end), false, &ir::Type::is_tensor);
  };
  return scalars_before(results.size()) == 1 ? "ksc_rest" : fmt::format("ksc_rest.r{}", scalars_before(leaf));
}

void emit_public_functions(Context& context, const Export& exported, const std::string& internals,
                           const StructNames& structs, Code& declarations, Code& definitions) {
  context.include(context.options.is_cuda ? "cuda" : "ks");
  declarations.add("");
  emit_signature_comment(exported.function, exported.entry, declarations);
  Wrapper wrapper(context, exported, internals, structs, declarations, definitions);
  wrapper.emit_returning();
  wrapper.emit_writing();
}

}  // namespace ksc::codegen
