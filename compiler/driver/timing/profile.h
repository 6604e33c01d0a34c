// Where in the source a compiled function spends its time.
#pragma once

#include <compare>
#include <map>
#include <span>
#include <string>

#include "driver/backend/executable.h"
#include "driver/timing/sampler.h"
#include "support/source.h"

namespace ksc::driver {

struct SourceLine {
  FileId file;  // None for the time that belongs to no line.
  int number = 1;

  friend auto operator<=>(const SourceLine&, const SourceLine&) = default;
};

struct LineSeconds {
  double forward = 0;
  double reverse = 0;
};

using Profile = std::map<SourceLine, LineSeconds>;

// Shares out `seconds` as the samples fall. One in a library function counts for the statement that called it.
// Needs: the library was compiled with `marks_origins`.
Profile make_profile(const Sources& sources, const MachineCode& library, std::span<const CallStack> stacks,
                     double seconds);

// A row for each line that took time in a function or in its reverse derivative, which may be null.
std::string tabulate(const Sources& sources, const Profile& function, const Profile* derivative);

}  // namespace ksc::driver
