// The functions that ksc itself calls, in a program that it has loaded.
#include "codegen/context.h"
#include "ir/leaves.h"

namespace ksc::codegen {

void emit_plugin_functions(Context& context, const Export& exported, std::size_t number, Code& code) {
  const bool is_cuda = context.options.is_cuda;
  context.include(is_cuda ? "cuda/detail/plugin" : "detail/plugin");
  code.add("");
  code.line(
      "extern \"C\" int ksc_entry_{}(const Argument* leaves, double* best, double budget, void* sink, "
      "ks::detail::Send* "
      "send) {{",
      number);
  code.add("return serve(best, budget, {sink, send}, [&](const auto& run) {");
  if (is_cuda) code.add("const Call call(nullptr);");
  Strings arguments;
  for (const ir::Type leaf : exported.params) {
    const std::size_t k = arguments.size();
    const std::string_view read = is_cuda ? "read_argument" : leaf.is_dense() ? "read_dense" : "read_nested";
    if (!is_cuda && leaf.is_tensor()) context.prebuild("detail/plugin", read, leaf);
    code.line("const auto {} = {}<{}>(leaves[{}]);", arguments.emplace_back(fmt::format("in{}", k)), read,
              context.owner_type(leaf), k);
  }
  code.add("run([&](const Writer* reply) {");
  const std::vector<ir::Type> declared = ir::leaf_types(exported.function.result);
  Strings outputs;
  Strings leaves;
  for (const ir::Type leaf : exported.results) {
    if (!leaf.is_tensor()) {
      leaves.push_back(exported.scalar_result(leaves.size()));
      continue;
    }
    const std::string& output = outputs.emplace_back(fmt::format("out{}", outputs.size()));
    code.line("Result<{}> {};", context.owner_type(leaf), output);
    const std::string tensor = output + (leaf.is_dense() ? ".dense()" : ".nested()");
    const bool is_cell = !declared[leaves.size()].is_tensor();
    leaves.push_back(is_cuda ? fmt::format("on_host({}){}", tensor, is_cell ? ".at(0)" : "") : tensor);
  }
  if (is_cuda) code.add("const WholeCall whole;");
  exported.emit_call(context, arguments, outputs, code);
  if (outputs.size() < leaves.size()) code.add("keep(ksc_rest);");
  for (const std::string& output : outputs) code.line("keep({});", output);
  if (is_cuda) code.add("whole.finish();");
  code.add("if (reply == nullptr) return;");
  for (const std::string& leaf : leaves) code.line("reply->write({});", leaf);
  code.add("});");
  code.add("});");
  code.add("}");
}

}  // namespace ksc::codegen
