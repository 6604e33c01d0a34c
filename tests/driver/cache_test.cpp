#include "driver/backend/cache.h"

#include <chrono>

#include "driver/backend/depfile.h"
#include "support/catch.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

struct CacheFixture {
  static constexpr std::size_t kLibraryBytes = 1000;

  CacheFixture() {
    write_file(library, std::string(kLibraryBytes, 'L'));
    write_file(header, "old");
  }

  void store(std::string_view key, std::chrono::seconds compile_time = {}) const {
    cache.store(key, library, {&header, 1}, fs::file_time_type::clock::now() - compile_time);
  }

  ScratchFolder scratch;
  fs::path library = scratch / "library";
  std::string header = scratch / "header.h";
  Cache cache{scratch / "cache", 3 * kLibraryBytes};  // Room for two entries.
};

TEST_CASE_METHOD(CacheFixture, "The cache finds an entry by its key, and keeps it private") {
  store("a");
  CHECK_FALSE(cache.find("b"));
  const std::optional<Cache::Entry> entry = cache.find("a");
  REQUIRE(entry);
  CHECK(entry->headers == std::vector{header});
  CHECK(read_file(entry->file).starts_with(read_file(library)));
  CHECK(fs::status(entry->file.parent_path()).permissions() == fs::perms::owner_all);
  fs::permissions(entry->file, fs::perms::others_write, fs::perm_options::add);
  CHECK_FALSE(cache.find("a"));
}

TEST_CASE_METHOD(CacheFixture, "An entry lasts as long as its headers' text") {
  store("a");
  write_file(header, "new");
  CHECK_FALSE(cache.find("a"));
  write_file(header, "old");
  CHECK(cache.find("a"));
  fs::remove(header);
  CHECK_FALSE(cache.find("a"));
}

TEST_CASE_METHOD(CacheFixture, "A library whose header was saved during its compile is not kept") {
  store("a", std::chrono::hours(1));
  CHECK_FALSE(cache.find("a"));
}

TEST_CASE_METHOD(CacheFixture, "A damaged entry is a miss") {
  store("a");
  const fs::path entry = cache.find("a")->file;
  const std::string whole = read_file(entry);
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), 'X' + whole.substr(1)}) {
    write_file(entry, damaged, Access::kPrivate);
    CHECK_FALSE(cache.find("a"));
  }
}

TEST_CASE_METHOD(CacheFixture, "A full cache drops the entry that was used longest ago") {
  store("a");
  store("b");
  fs::last_write_time(cache.find("b")->file, fs::file_time_type::clock::now() - std::chrono::hours(1));
  store("c");
  CHECK(cache.find("a"));
  CHECK_FALSE(cache.find("b"));
  CHECK(cache.find("c"));
}

TEST_CASE("A key keeps its fields apart") {
  CHECK(CacheKey().add("ab").add("c").text() != CacheKey().add("a").add("bc").text());
}

TEST_CASE("A depfile's quoting is undone") {
  CHECK(parse_depfile("output: a.cpp /my\\ $$HOME/b\\#.h \\\n c:d.h\n") ==
        std::vector<std::string>{"a.cpp", "/my $HOME/b#.h", "c:d.h"});
}

}  // namespace
}  // namespace ksc::driver
