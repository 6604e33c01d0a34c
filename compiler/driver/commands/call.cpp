#include <fmt/core.h>

#include <cstdio>

#include "data/arguments.h"
#include "data/json.h"
#include "data/value_file.h"
#include "driver/commands/commands.h"

namespace ksc::driver {

void execute(const Call& command, Sources& sources) {
  const auto& [file, request, arguments, options] = command.target;
  const int float_bits = options.compile.float_bits;
  if (!command.output.empty() && !data::is_value_file(command.output)) {
    throw UsageError(fmt::format("--output writes a .json, .npy or .npz file, but got `{}`", command.output));
  }

  Compilation compilation({&file, 1}, sources, options.compile.includes);
  const std::size_t entry = compilation.add_entry(request);
  const types::Function& function = compilation.function(entry);
  compilation.protect_inputs(command.output, arguments);
  compilation.protect_inputs(command.output, options.compile.includes);
  value::Value value = pack(data::read_arguments(request.name, function.parameters, arguments, float_bits), float_bits);
  value = load(compilation, options)->call(entry, value);
  if (!command.output.empty()) return data::write_value_file(command.output, value);
  std::puts(data::to_json(value).c_str());
}

}  // namespace ksc::driver
