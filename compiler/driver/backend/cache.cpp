// An entry is one file, so that one rename publishes it and processes need no locks:
//
//   the compiler's output | the key | a path and a digest for each header | the output's size | a digest of the above
//
// The loader, the linker and GCC ignore what follows the output. The whole key is compared, so a file's name is only a
// hint.
#include "driver/backend/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "data/bytes.h"
#include "driver/system/process.h"
#include "support/error.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".so";

// If it differs between builds of ksc, they only miss each other's entries.
std::uint64_t digest(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

void append_field(std::string& bytes, std::string_view field) {
  data::append_bytes<std::uint64_t>(bytes, field.size());
  bytes += field;
}

std::string_view read_field(data::ByteReader& bytes) { return bytes.take(bytes.read<std::uint64_t>()); }

// We run the code that we find here, so nobody else may be able to put any.
bool is_ours_alone(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// None if the entry is damaged, out of date or for another key.
std::optional<std::vector<std::string>> current_headers(std::string_view entry, std::string_view key) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  if (entry.size() < 2 * kWord) return std::nullopt;
  data::ByteReader footer(entry.substr(entry.size() - 2 * kWord));
  const auto output_size = footer.read<std::uint64_t>();
  if (footer.read<std::uint64_t>() != digest(entry.substr(0, entry.size() - kWord))) return std::nullopt;

  data::ByteReader manifest(entry.substr(0, entry.size() - 2 * kWord));
  manifest.take(output_size);
  if (read_field(manifest) != key) return std::nullopt;
  std::vector<std::string> headers;
  while (!manifest.rest().empty()) {
    const std::string text = read_file(headers.emplace_back(read_field(manifest)));
    if (manifest.read<std::uint64_t>() != digest(text)) return std::nullopt;
  }
  return headers;
}

fs::path users_folder() {
  if (const fs::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "ksc";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache" / "ksc";
  return {};
}

}  // namespace

fs::path Cache::default_folder() {
  const fs::path chosen = environment("KSC_CACHE_DIR");
  return chosen.empty() ? users_folder() : chosen;
}

Cache Cache::for_runtime() {
  const auto under = [](const fs::path& parent) { return Cache(parent.empty() ? parent : parent / "runtime"); };
  const Cache usual = under(users_folder());
  return access(usual.folder_.c_str(), W_OK) == 0 ? usual : under(environment("KSC_CACHE_DIR"));
}

Cache::Cache(const fs::path& parent, std::uintmax_t capacity_bytes) : capacity_bytes_(capacity_bytes) {
  if (parent.empty()) return;
  std::error_code error;
  if (fs::create_directories(parent, error)) fs::permissions(parent, fs::perms::owner_all, error);
  const fs::path folder = parent / fmt::format("plugins-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  if (fs::is_directory(fs::symlink_status(folder, error)) && is_ours_alone(folder)) folder_ = folder;
}

std::optional<Cache::Entry> Cache::find(std::string_view key) const {
  const fs::path path = entry_path(key);
  std::optional<std::vector<std::string>> headers;
  try {
    if (!folder_.empty() && is_ours_alone(path)) headers = current_headers(read_file(path), key);
  } catch (const UserError&) {
    // A header is gone, or another process has just evicted the entry.
  }
  if (!headers) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return Entry{path, std::move(*headers)};
}

void Cache::store(std::string_view key, const fs::path& file, std::span<const std::string> headers,
                  fs::file_time_type started) const {
  if (folder_.empty()) return;
  try {
    std::string entry = read_file(file);
    const std::uint64_t output_size = entry.size();
    append_field(entry, key);
    for (const std::string& header : headers) {
      append_field(entry, header);
      data::append_bytes(entry, digest(read_file(header)));
      // The compiler may not have seen the text of a header that was saved while it ran.
      const fs::file_time_type saved = fs::last_write_time(header);
      if (started <= saved && saved <= fs::file_time_type::clock::now()) return;
    }
    data::append_bytes(entry, output_size);
    data::append_bytes(entry, digest(entry));
    write_file(entry_path(key), entry, Access::kPrivate);
    evict();
  } catch (const std::runtime_error&) {
    // A read-only folder or a full disk: the next run compiles again.
  }
}

fs::path Cache::entry_path(std::string_view key) const {
  return folder_ / fmt::format("{:016x}{}", digest(key), kExtension);
}

void Cache::evict() const {
  struct Use {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  const auto abandoned_before = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::vector<Use> entries;
  std::error_code gone;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    const fs::file_time_type used = fs::last_write_time(path, gone);
    if (gone) continue;
    if (path.extension() == kExtension) {
      const std::uintmax_t bytes = fs::file_size(path, gone);
      if (!gone) entries.push_back({used, bytes, path});
    } else if (path.filename().string().starts_with(kScratchPrefix) && used < abandoned_before) {
      fs::remove(path, gone);  // Left by a process that was killed.
    }
  }
  std::ranges::sort(entries, std::greater{}, &Use::used);
  std::uintmax_t total = 0;
  for (const Use& entry : entries) {
    total += entry.bytes;
    if (total > capacity_bytes_) fs::remove(entry.path, gone);
  }
}

CacheKey& CacheKey::add(std::string_view field) {
  append_field(text_, field);
  return *this;
}

}  // namespace ksc::driver
