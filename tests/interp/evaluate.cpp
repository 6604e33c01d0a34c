#include "interp/evaluate.h"

#include <sstream>

#include "support/error.h"
#include "types/check.h"
#include "types/entry.h"

namespace ksc::interp {

std::string evaluate(const std::string& definitions, const std::string& items, const Options& options) {
  Sources sources;
  Diagnostics diagnostics;
  auto module =
      types::check_text(definitions + "\n(def main Integer () (print \"\" " + items + "))", sources, diagnostics);
  expect(module.has_value(), "the test's program does not check");
  const types::FunctionId main = types::main_entry(*module, diagnostics).value().function;
  std::ostringstream output;
  try {
    run(module->program(), main, value::pack({}, options.float_bits), options, output);
  } catch (const UserError& error) {
    return std::to_string(sources.line_column(error.location()).line) + ": " + error.what();
  }
  return output.str();
}

}  // namespace ksc::interp
