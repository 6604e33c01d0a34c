#include "support/read_bytes.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace ksc {

std::error_code read_bytes(const std::filesystem::path& path, std::string& bytes, std::size_t limit) {
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  const std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "rb"));
  if (!file) return {errno, std::generic_category()};
  std::error_code unknown;
  if (const auto size = std::filesystem::file_size(path, unknown); !unknown && size <= limit) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (std::feof(file.get()) == 0 && bytes.size() <= limit) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) return {errno, std::generic_category()};
    bytes.append(block.data(), count);
  }
  return {};
}

}  // namespace ksc
