#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>

namespace ksc {

// Appends a file's bytes. It stops once there are more than `limit`, since the path may be that of an endless stream.
std::error_code read_bytes(const std::filesystem::path& path, std::string& bytes, std::size_t limit = SIZE_MAX);

}  // namespace ksc
