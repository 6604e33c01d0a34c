// ZIP archives in memory, by libzip.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ksc::data {

struct ZipMember {
  std::string name;
  std::string contents;
};

// Throws a UserError.
std::vector<ZipMember> unzip(std::string_view bytes);
std::string zip(std::span<const ZipMember> members);

}  // namespace ksc::data
