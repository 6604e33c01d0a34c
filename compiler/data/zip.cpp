#include "data/zip.h"

#include <zip.h>

#include <ctime>
#include <memory>
#include <new>

#include "support/error.h"

namespace ksc::data {
namespace {

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using File = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

void check_reading(bool is_sound) {
  if (!is_sound) throw UserError("the archive is damaged, or is not a .npz file; write one with `numpy.savez`");
}

// Nothing else can go wrong in memory.
void check_memory(bool is_enough) {
  if (!is_enough) throw std::bad_alloc();
}

Source source_of(std::string_view bytes) {
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  check_memory(source != nullptr);
  return source;
}

Archive open(const Source& source, int flags) {
  Archive archive(zip_open_from_source(source.get(), flags, nullptr), zip_discard);
  if (archive) zip_source_keep(source.get());
  return archive;
}

ZipMember read_member(zip_t* archive, zip_uint64_t index, std::size_t archive_size) {
  constexpr std::size_t kBestRatio = 1032;  // Deflate cannot do better, so a larger size is not worth allocating.
  zip_stat_t entry;
  check_reading(zip_stat_index(archive, index, 0, &entry) == 0);
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE)
    throw UserError("the archive uses a method of compression that NumPy does not write");
  const File file(zip_fopen_index(archive, index, 0), zip_fclose);
  check_reading(file && entry.size / kBestRatio <= archive_size);
  std::string contents(entry.size, '\0');
  check_reading(zip_fread(file.get(), contents.data(), entry.size) == static_cast<zip_int64_t>(entry.size));
  char beyond = 0;
  check_reading(zip_fread(file.get(), &beyond, 1) == 0);  // The checksum is compared at the end.
  return {entry.name, std::move(contents)};
}

void add_member(zip_t* archive, const ZipMember& member) {
  const Source source = source_of(member.contents);
  const zip_int64_t added = zip_file_add(archive, member.name.c_str(), source.get(), 0);
  check_memory(added >= 0);
  zip_source_keep(source.get());
  const auto index = static_cast<zip_uint64_t>(added);
  std::tm first_day{};  // A fixed date, so that equal results give equal files.
  first_day.tm_year = 80;
  first_day.tm_mday = 1;
  check_memory(zip_file_set_mtime(archive, index, std::mktime(&first_day), 0) == 0 &&
               zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0);
}

std::string contents_of(const Source& source) {
  zip_stat_t whole;
  check_memory(zip_source_stat(source.get(), &whole) == 0 && zip_source_open(source.get()) == 0);
  std::string bytes(whole.size, '\0');
  check_memory(zip_source_read(source.get(), bytes.data(), whole.size) == static_cast<zip_int64_t>(whole.size));
  return bytes;
}

}  // namespace

std::vector<ZipMember> unzip(std::string_view bytes) {
  const Archive archive = open(source_of(bytes), ZIP_RDONLY);
  check_reading(archive && !bytes.empty());
  std::vector<ZipMember> members;
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
  for (zip_uint64_t index = 0; index < count; ++index)
    members.push_back(read_member(archive.get(), index, bytes.size()));
  return members;
}

std::string zip(std::span<const ZipMember> members) {
  // libzip writes nothing for no members.
  if (members.empty()) return std::string("PK\5\6").append(18, '\0');
  const Source target = source_of({});
  Archive archive = open(target, ZIP_TRUNCATE);
  check_memory(archive != nullptr);
  for (const ZipMember& member : members) add_member(archive.get(), member);
  check_memory(zip_close(archive.get()) == 0);
  static_cast<void>(archive.release());  // Closing has freed it.
  return contents_of(target);
}

}  // namespace ksc::data
