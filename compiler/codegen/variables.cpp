#include "codegen/variables.h"

#include <algorithm>
#include <utility>

namespace ksc::codegen {

using namespace ir;

std::string Variables::name(Value value) {
  if (value.is_constant()) return context.constant(value);
  if (!scope_.names.contains(value)) bring_in(value);
  return scope_.names.at(value);
}

Strings Variables::handed_over(ValueSpan yields, int depth) {
  const Strings plain = names(yields);
  Strings moved = plain;
  for (std::size_t k = 0; k < plain.size(); ++k) {
    if (!yields[k].type().is_counted()) continue;
    const auto owner = scope_.owners.find(plain[k]);
    if (owner != scope_.owners.end() && owner->second == depth && std::ranges::count(plain, plain[k]) == 1)
      moved[k] = "take(" + plain[k] + ")";
  }
  return moved;
}

// A nest names what it reads from outside in the order of first use, so that equal nests have equal text.
void Variables::bring_in(Value value) {
  Code body = std::exchange(code, Code(1));
  const bool is_made = rematerialize(value);
  scope_.opening.append(std::exchange(code, std::move(body)));
  if (is_made) return;
  alias(value, fmt::format("in{}", scope_.inputs.size()));
  scope_.inputs.push_back(value);
}

// Inputs are passed by value. Through a reference, each would be loaded again after a store.
void Variables::emit_apart(ValueSpan results, bool passes_depth, const std::function<void()>& emit_whole) {
  Scope outer = std::exchange(scope_, {});
  Code caller = std::exchange(code, Code(1));
  emit_whole();
  const Strings values = handed_over(results, results.empty() ? 0 : results.front().depth());
  for (std::size_t k = 0; k < values.size(); ++k) code.line("out{} = {};", k, values[k]);
  Scope inner = std::exchange(scope_, std::move(outer));
  inner.opening.append(std::exchange(code, std::move(caller)));

  Strings parameters;
  Strings arguments = names(inner.inputs);
  for (const Value input : inner.inputs)
    parameters.push_back(fmt::format("const {} {}", context.borrower_type(input.type()), inner.names.at(input)));
  for (std::size_t k = 0; const Value result : results) {
    own(result, "");
    parameters.push_back(fmt::format("{}& out{}", context.owner_type(result.type()), k++));
    arguments.push_back(name(result));
  }
  if (passes_depth) {
    parameters.emplace_back("const Int depth");
    arguments.emplace_back("depth");
  }
  code.line("{}({});", context.add_nest({join(parameters), std::move(inner.opening)}), join(arguments));
}

}  // namespace ksc::codegen
