// The commands that take no more than a few lines.
#include <fmt/core.h>

#include "driver/commands/commands.h"

namespace ksc::driver {

void execute(const Print& command, Sources&) { fmt::print("{}", command.text); }

void execute(const Check& command, Sources& sources) { Compilation(command.files, sources); }

void execute(const Run& command, Sources& sources) {
  Compilation compilation(command.files, sources, command.options.compile.includes);
  const std::size_t main = compilation.add_main();
  load(compilation, command.options)->call(main, value::pack({}, command.options.compile.float_bits));
}

}  // namespace ksc::driver
