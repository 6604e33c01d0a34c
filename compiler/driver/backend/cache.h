// What the C++ compiler has made, kept between runs. The cache only saves time: whatever goes wrong with it is a miss,
// not an error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ksc::driver {

class Cache {
 public:
  static constexpr std::uintmax_t kDefaultCapacity = std::uintmax_t{256} << 20;

  struct Entry {
    std::filesystem::path file;
    std::vector<std::string> headers;
  };

  // $KSC_CACHE_DIR, else `ksc` under $XDG_CACHE_HOME or ~/.cache.
  static std::filesystem::path default_folder();
  // For the parts of the runtime that all programs share. It takes $KSC_CACHE_DIR only as a last resort.
  static Cache for_runtime();

  // Keeps its entries in a subfolder of `parent` that belongs to this user alone.
  explicit Cache(const std::filesystem::path& parent, std::uintmax_t capacity_bytes = kDefaultCapacity);

  // If `key` has one that is whole and whose headers have not changed.
  std::optional<Entry> find(std::string_view key) const;

  // Keeps `file`, which was compiled from `headers` starting at `started`, and evicts the least recently used.
  void store(std::string_view key, const std::filesystem::path& file, std::span<const std::string> headers,
             std::filesystem::file_time_type started) const;

 private:
  std::filesystem::path entry_path(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;  // Empty if there is no usable one.
  std::uintmax_t capacity_bytes_;
};

// Builds a key from fields, so that no two lists of fields give the same text.
class CacheKey {
 public:
  CacheKey& add(std::string_view field);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace ksc::driver
