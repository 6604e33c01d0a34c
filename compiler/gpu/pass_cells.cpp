#include "gpu/passes.h"

namespace ksc::gpu {

using namespace ir;

bool pass_cells(const Unit& unit) {
  const Storage cells{.cell_params = unit.module.storage.cell_params, .gives_cells = unit.module.storage.gives_cells};
  if (cells.cell_params.empty() && !cells.gives_cells) return false;
  for (Entry& entry : unit.module.entries) entry.fast_params = cells.params(entry.fast_params);
  for (const FunctionId id : unit.functions) {
    if (!unit.graph.is_entry(id)) continue;
    Function& function = unit.module[id];
    function.params = cells.params(function.params);
    function.results = cells.results(function.results);
    replace_body(unit.module, id, [&](Builder& builder) {
      const Value zero = Value::integer(0);
      Values arguments = builder.params();
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        if (arguments[k].type() != function.body.params[k].type()) arguments[k] = builder.index(arguments[k], zero);
      }
      Values results = Rewriter(builder).splice(function.body, arguments);
      for (std::size_t k = 0; k < results.size(); ++k) {
        if (results[k].type().is_tensor() || !function.results[k].is_tensor()) continue;
        const Value cell = builder.allocate(function.results[k], {Value::integer(1)});
        builder.store(cell, zero, results[k]);
        results[k] = builder.freeze(cell);
      }
      return results;
    });
  }
  return true;
}

}  // namespace ksc::gpu
