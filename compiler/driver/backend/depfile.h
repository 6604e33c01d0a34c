#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ksc::driver {

// The prerequisites of the one Make rule that a compiler writes under -MMD, with Make's quoting undone.
std::vector<std::string> parse_depfile(std::string_view text);

// Such a rule. Throws a UserError for a path that Make cannot quote.
std::string format_depfile(std::string_view target, std::span<const std::string> prerequisites);

}  // namespace ksc::driver
