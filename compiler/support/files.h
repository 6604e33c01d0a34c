// Whole files. Every failure is a UserError that names the path and the cause.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "support/signals.h"

namespace ksc {

// Starts the name of every file and folder that is meant to be short-lived.
inline constexpr std::string_view kScratchPrefix = ".ksc-scratch-";

std::string read_file(const std::filesystem::path& path);

enum class Access { kData, kExecutable, kPrivate };

// A reader sees the old contents or the new, never a part, even if the write fails or the process is killed.
void write_file(const std::filesystem::path& path, std::string_view contents, Access access = Access::kData);

// Refuses two paths of one file. An empty path, or a device such as /dev/null, may repeat.
void refuse_shared_outputs(std::initializer_list<std::filesystem::path> outputs);

// Text that changes whenever the file is replaced or edited, and costs no read. Empty if there is no such file.
std::string file_identity(const std::filesystem::path& path);

// A new private temporary folder, removed with its contents at the end of the scope, even after Ctrl-C.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  DeferredSignals signals_;
  std::filesystem::path path_;
};

}  // namespace ksc
