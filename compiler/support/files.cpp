#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <set>

#include "support/error.h"
#include "support/read_bytes.h"

namespace ksc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int cause) {
  throw UserError(fmt::format("cannot {} `{}`: {}", action, path.string(), std::strerror(cause)));
}

mode_t permissions(Access access) {
  switch (access) {
    case Access::kData: return 0666;
    case Access::kExecutable: return 0777;
    case Access::kPrivate: return 0600;
  }
  throw InternalError("unknown kind of access");
}

// A write keeps a symbolic link, and replaces or makes the file that it points to.
fs::path follow_links(const fs::path& path) {
  constexpr int kMostLinks = 40;  // As for the kernel.
  std::error_code error;
  fs::path target = path;
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (links == kMostLinks) fail("write", path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

// Returns 0, or the errno of the step that failed.
int open_and_write(const fs::path& path, int flags, mode_t mode, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode);
  if (file < 0) return errno;
  int cause = 0;
  while (!contents.empty() && cause == 0) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written >= 0) contents.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) cause = errno;
  }
  if (close(file) != 0 && cause == 0) cause = errno;
  return cause;
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::string contents;
  if (const std::error_code error = read_bytes(path, contents)) fail("read", path, error.value());
  return contents;
}

void write_file(const fs::path& path, std::string_view contents, Access access) {
  std::error_code error;
  // A rename would replace a device or a pipe, such as /dev/null, with a plain file.
  if (fs::is_other(path, error)) {
    if (const int cause = open_and_write(path, 0, 0, contents)) fail("write", path, cause);
    return;
  }
  const fs::path target = follow_links(path);

  const DeferredSignals until_the_draft_is_gone;
  std::random_device random;
  const fs::path draft = target.parent_path() / fmt::format("{}{:08x}{:08x}", kScratchPrefix, random(), random());
  // A data file that the user has made private, or has shared, stays so.
  struct stat old {};
  const bool keeps_mode = access == Access::kData && stat(target.c_str(), &old) == 0;
  const mode_t mode = keeps_mode ? old.st_mode & ACCESSPERMS : permissions(access);
  int cause = open_and_write(draft, O_CREAT | O_EXCL, mode, contents);
  if (cause == 0 && keeps_mode) {
    // Each holds only where the file system and the user's rights allow.
    [[maybe_unused]] const int refused = chown(draft.c_str(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    chmod(draft.c_str(), mode);  // Undoes the umask.
  }
  if (cause == 0 && std::rename(draft.c_str(), target.c_str()) != 0) cause = errno;
  if (cause != 0) {
    fs::remove(draft, error);
    fail("write", path, cause);
  }
}

void refuse_shared_outputs(std::initializer_list<fs::path> outputs) {
  std::set<fs::path> seen;
  for (const fs::path& output : outputs) {
    std::error_code error;
    if (output.empty() || fs::is_other(output, error)) continue;
    const auto path = fs::weakly_canonical(fs::absolute(follow_links(output)), error);
    if (!error && !seen.insert(path).second)
      throw UserError(fmt::format("two outputs would both be `{}`", output.string()));
  }
}

std::string file_identity(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  for (const fs::path& parent : {fs::temp_directory_path(error), fs::path("/tmp")}) {
    if (parent.empty()) continue;
    std::string pattern = (fs::absolute(parent) / kScratchPrefix).string() + "XXXXXX";
    if (mkdtemp(pattern.data()) != nullptr) {
      path_ = pattern;
      return;
    }
  }
  throw UserError(fmt::format("cannot make a temporary folder: {}; set TMPDIR", std::strerror(errno)));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ksc
