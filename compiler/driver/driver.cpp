#include "driver/driver.h"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <stdexcept>
#include <system_error>

#include "driver/command_line.h"
#include "driver/commands/commands.h"
#include "driver/compilation.h"
#include "driver/report.h"
#include "driver/system/guarded_thread.h"
#include "support/diagnostics.h"

namespace ksc::driver {
namespace {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

int run_and_report(const std::vector<std::string>& arguments) {
  Sources sources;
  const auto report = [&](const auto& problem, int status = kFailure) {
    print_error(render(sources, problem, colour_of_errors()));
    return status;
  };
  try {
    std::visit([&](const auto& command) { execute(command, sources); }, parse_command_line(arguments));
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw UserError("cannot write to standard output");
    return kSuccess;
  } catch (const UsageError& error) {
    return report(Diagnostic{.message = error.what()}.help("`ksc --help` and `ksc COMMAND --help` show the usage"),
                  kWrongUsage);
  } catch (const Rejection& rejection) {
    return report(rejection.diagnostics);
  } catch (const UserError& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report(UserError("out of memory"));
  } catch (const std::length_error&) {
    return report(UserError("out of memory: a size is too large to allocate"));
  } catch (const std::system_error& error) {
    return report(UserError(error.what()));
  } catch (const std::exception& error) {
    return report(Diagnostic{.message = fmt::format("internal error: {}", error.what())}.help(
        "this is a bug in ksc; please report it, with the program and the command line"));
  }
}

}  // namespace

int run_ksc(const std::vector<std::string>& arguments) {
  return run_guarded([&] { return run_and_report(arguments); });
}

}  // namespace ksc::driver
