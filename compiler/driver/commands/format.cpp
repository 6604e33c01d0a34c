#include "format/format.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <iterator>

#include "driver/commands/commands.h"
#include "support/files.h"
#include "syntax/decode.h"
#include "syntax/load.h"
#include "syntax/size_limits.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

// Hidden folders hold other tools' files, and a link may lead out of the project.
void find_programs(const fs::path& folder, std::vector<std::string>& paths, Diagnostics& diagnostics) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) diagnostics.error({}, fmt::format("cannot read `{}`: {}", folder.string(), error.message()));
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_symlink() || entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory()) find_programs(entry, paths, diagnostics);
    if (entry.is_regular_file() && entry.path().extension() == ".ks") paths.push_back(entry.path());
  }
}

std::string read_standard_input() {
  std::string bytes(std::istreambuf_iterator<char>(std::cin), {});
  if (std::ferror(stdin) != 0) throw UserError("cannot read standard input");
  return bytes;
}

void report_difference(const Sources& sources, FileId file, std::string_view formatted, Diagnostics& diagnostics) {
  const std::string_view text = sources.text(file);
  const auto offset = static_cast<std::size_t>(std::ranges::mismatch(text, formatted).in1 - text.begin());
  if (text == formatted) {
    diagnostics.error({file, 0, 1}, "the file is not formatted: its lines do not all end alike");
    return;
  }
  diagnostics.error({file, static_cast<std::uint32_t>(offset), 1}, "the file is not formatted, from here on")
      .help("`ksc fmt` without --check rewrites it");
}

// Replacing a file needs only the right to write its folder, but one that is read-only is meant to stay as it is.
void rewrite(const std::string& path, std::string_view bytes) {
  constexpr fs::perms kAnyWrite = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (bytes.size() > syntax::kMaxFileBytes)
    throw UserError(fmt::format("formatting would make `{}` too large for a source file", path));
  if (access(path.c_str(), W_OK) != 0 || (fs::status(path).permissions() & kAnyWrite) == fs::perms::none)
    throw UserError(fmt::format("`{}` is read-only", path));
  write_file(path, bytes);
}

void format_one(const std::string& path, bool only_checks, Sources& sources, Diagnostics& diagnostics) {
  const bool is_piped = path == "-";
  if (std::error_code missing; !is_piped && fs::is_other(path, missing))
    throw UserError(fmt::format("`{}` is not a plain file; `-` formats standard input", path));
  const auto bytes = is_piped ? read_standard_input() : syntax::read_source(path, {}, diagnostics);
  const FileId file =
      bytes ? syntax::add_source(is_piped ? "<stdin>" : path, *bytes, {}, sources, diagnostics) : FileId();
  const auto text = file ? format::format_file(sources, file, diagnostics) : std::nullopt;
  if (!text) return;

  const std::string formatted = syntax::encode_like(*bytes, *text);
  if (only_checks) {
    if (formatted != *bytes) report_difference(sources, file, *text, diagnostics);
  } else if (is_piped) {
    std::fwrite(formatted.data(), 1, formatted.size(), stdout);
  } else if (formatted != *bytes) {
    rewrite(path, formatted);
  }
}

}  // namespace

void execute(const Format& command, Sources& sources) {
  // A fault in one file or folder does not keep the others from their turn.
  Diagnostics diagnostics;
  std::vector<std::string> paths;
  for (const std::string& path : command.paths) {
    std::error_code missing;
    path != "-" && fs::is_directory(path, missing) ? find_programs(path, paths, diagnostics) : paths.push_back(path);
  }
  for (const std::string& path : paths) {
    try {
      format_one(path, command.only_checks, sources, diagnostics);
    } catch (const UserError& error) {
      diagnostics.error({}, error.what());
    }
  }
  if (!diagnostics.empty()) throw Rejection{std::move(diagnostics)};
}

}  // namespace ksc::driver
