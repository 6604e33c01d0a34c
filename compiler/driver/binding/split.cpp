#include "driver/binding/split.h"

#include <fmt/core.h>

#include <utility>

#include "ad/boundary.h"
#include "codegen/result_sizes.h"
#include "driver/binding/formulas.h"
#include "ir/leaves.h"
#include "support/error.h"
#include "types/function_builder.h"
#include "types/reach.h"

namespace ksc::driver {
namespace {

using nlohmann::json;

types::Type source_type(ir::Type floats) {
  return floats.is_tensor() ? types::Type::tensor(floats.rank(), source_type(floats.element()))
                            : types::Type::floating();
}

// A Float, or a tensor of them, for each that the type holds.
std::vector<types::Type> float_leaves(types::Type type) {
  std::vector<types::Type> leaves;
  for (const ir::Type leaf : ir::leaf_types(type)) {
    if (leaf.is_differentiable()) leaves.push_back(source_type(leaf));
  }
  return leaves;
}

// Those of the flagged parameters.
std::vector<types::Type> adjoint_leaves(const types::Function& function, const std::vector<bool>& flags) {
  std::vector<types::Type> adjoints;
  for (std::size_t k = 0; k < flags.size(); ++k) {
    if (flags[k]) std::ranges::copy(float_leaves(function.parameters.at(k).type), std::back_inserter(adjoints));
  }
  return adjoints;
}

// From one for each parameter.
std::vector<bool> flags_of_leaves(const types::Function& function, const std::vector<bool>& flags) {
  std::vector<bool> leaves;
  for (std::size_t k = 0; k < flags.size(); ++k)
    leaves.insert(leaves.end(), ir::leaf_count(function.parameters.at(k).type), flags[k]);
  return leaves;
}

// These give the function the signature of a pass. Its definition is never lowered.
void declare_forward_pass(types::Function& function, std::vector<types::Type> kept) {
  kept.insert(kept.begin(), function.result);
  function.result = types::Type::tuple(std::move(kept));
}

void declare_reverse_pass(types::Function& function, std::span<const types::Type> kept,
                          const std::vector<bool>& varies) {
  std::vector<types::Type> adjoints = adjoint_leaves(function, varies);
  for (const types::Type seed : float_leaves(function.result)) function.parameters.push_back({"d_result", seed});
  for (const types::Type type : kept) function.parameters.push_back({"kept", type});
  function.argument = types::argument_type(function.parameters);
  function.result = types::Type::tuple(std::move(adjoints));
}

}  // namespace

Split::Split(const Compilation& compilation, json request, const pipeline::CompileOptions& options)
    : sources_(compilation.sources()),
      request_(std::move(request)),
      options_(options),
      program_(compilation.program()),
      entry_(compilation.entries().back()) {
  const types::FunctionId source = entry_.function;
  entry_.function = types::add_value_of(program_, source);
  const codegen::CSignature signature = codegen::c_signature(program_[source], entry_);
  module_ = pipeline::optimize_entry(program_, entry_, stored_params(signature, request_.at("stacks")), options);
  if (!types::reach_from(program_, source).prints) sums_ = ad::find_sums(module_, module_.entries.front().fast);
}

json Split::describe() {
  const FormulaWriter writer(codegen::c_signature(program_[entry_.function], entry_));
  json sums = json::array();
  for (const ad::Sum& sum : sums_) {
    sums.push_back({{"ranks", ranks_of(sum.type())},
                    {"sizes", writer.write_all(sum.sizes)},
                    {"terms", writer.write(sum.terms)},
                    {"is_square", sum.is_square}});
  }
  const ir::FunctionId function = module_.entries.front().fast;
  return {{"sums", sums},
          {"can_keep_gradient", ad::can_keep_gradient(module_, function)},
          {"sizes", writer.write_results(codegen::result_size_formulas(module_, function))}};
}

std::vector<ad::Sum> Split::chosen_sums() const {
  std::vector<ad::Sum> kept;
  for (const json& choice : request_.at("kept")) {
    const std::size_t position = choice.at(0);
    // A traced graph may be run with another width of Float, for which constants fold otherwise.
    if (position >= sums_.size() || ranks_of(sums_[position].type()) != choice.at(1))
      throw UserError(fmt::format("`{}` must be traced again for this width of Float", entry_.name));
    kept.push_back(sums_[position]);
  }
  return kept;
}

void Split::define_pass() {
  types::Function& function = program_.functions[entry_.function.index()];
  const bool keeps_gradient = request_.contains("gradient");
  const auto gradient = request_.value("gradient", std::vector<bool>());
  const std::vector<bool> is_kept = flags_of_leaves(function, gradient);
  const std::vector<ad::Sum> sums = keeps_gradient ? std::vector<ad::Sum>() : chosen_sums();
  std::vector<types::Type> kept = adjoint_leaves(function, gradient);
  for (const ad::Sum& sum : sums) kept.push_back(source_type(sum.type()));

  ir::FunctionId pass = module_.entries.front().fast;
  if (request_.contains("varies")) {
    const std::vector<bool> varies = request_.at("varies");
    const std::vector<bool> leaves = flags_of_leaves(function, varies);
    pass = keeps_gradient ? ad::define_scaling_pass(module_, pass, is_kept, leaves)
                          : ad::define_reverse_pass(module_, pass, sums, leaves, request_.at("is_used"));
    declare_reverse_pass(function, kept, varies);
    options_.storage.kept_params = kept.size();
  } else {
    pass = keeps_gradient ? ad::define_gradient_pass(module_, pass, is_kept)
                          : ad::define_forward_pass(module_, pass, sums);
    declare_forward_pass(function, kept);
    options_.storage.kept_results = kept.size();
  }
  module_.entries = {{pass, pass, module_[pass].params}};
}

json Split::find_read() {
  define_pass();
  pipeline::differentiate(module_, options_);
  return ad::find_read(module_[module_.entries.front().fast], request_.at("kept").size());
}

pipeline::Compiled Split::compile() {
  define_pass();
  return pipeline::compile(std::move(module_), sources_, program_, {&entry_, 1}, pipeline::Artifact::kBinding, "",
                           options_);
}

}  // namespace ksc::driver
