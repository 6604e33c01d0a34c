#include "driver/lsp/workspace.h"

#include <algorithm>
#include <filesystem>

#include "driver/backend/cache.h"
#include "driver/lsp/coordinates.h"
#include "support/error.h"
#include "support/files.h"
#include "support/read_bytes.h"
#include "syntax/decode.h"

namespace ksc::driver::lsp {
namespace {

namespace fs = std::filesystem;

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path found = fs::weakly_canonical(path, error);
  return error ? path : found.string();
}

// Empty if there is no cache.
fs::path prelude_folder() {
  const fs::path cache = Cache::default_folder();
  return cache.empty() ? cache : fs::absolute(cache / "prelude");
}

std::optional<std::string> write_prelude_file(const fs::path& name, std::string_view text) {
  std::error_code error;
  if (fs::create_directories(prelude_folder(), error); error) return std::nullopt;
  const fs::path path = prelude_folder() / name;
  try {
    if (std::string old; read_bytes(path, old) || old != text) write_file(path, text);
  } catch (const UserError&) {
    return std::nullopt;
  }
  fs::permissions(path, fs::perms::owner_read, error);  // An edit would change nothing.
  return path;
}

// A file with errors may be waiting for an import that is not there yet.
template <class Predicate>
void forget_if_any_import(Document& document, const Predicate& has_changed) {
  if (document.analysis && (!document.analysis->errors().empty() || std::ranges::any_of(document.imports, has_changed)))
    document = {.uri = document.uri, .version = document.version, .bytes = std::move(document.bytes)};
}

}  // namespace

void Workspace::set_text(const std::string& uri, std::int64_t version, const std::string& text) {
  documents_[uri] = {.uri = uri, .version = version, .bytes = std::string(syntax::kUtf8Mark) + text};
  latest_ = uri;
  forget_readers_of(uri);
}

void Workspace::close(const std::string& uri) {
  documents_.erase(uri);
  forget_readers_of(uri);
}

void Workspace::notice_changes_on_disk() {
  for (auto& [uri, document] : documents_)
    forget_if_any_import(document, [](const auto& import) { return file_identity(import.first) != import.second; });
}

void Workspace::forget_readers_of(const std::string& changed) {
  const std::string path = real_path(path_of(changed));
  for (auto& [uri, document] : documents_)
    forget_if_any_import(document, [&](const auto& import) { return import.first == path; });
}

Document* Workspace::find(const std::string& uri) {
  const auto found = documents_.find(uri);
  return found == documents_.end() ? nullptr : &found->second;
}

Document* Workspace::find_unpublished() {
  if (Document* latest = find(latest_); latest != nullptr && latest->has_new_errors) return latest;
  for (auto& [uri, document] : documents_) {
    if (document.has_new_errors) return &document;
  }
  return nullptr;
}

editor::Analysis& Workspace::analyse(Document& document) {
  if (document.analysis) return *document.analysis;
  fs::path path = path_of(document.uri);
  if (std::error_code missing; fs::equivalent(path.parent_path(), prelude_folder(), missing))
    path = syntax::kPreludeFolder / path.filename();
  syntax::OpenFiles open;
  for (const auto& [uri, other] : documents_) open[real_path(path_of(uri))] = other.bytes;
  document.analysis = std::make_unique<editor::Analysis>(path, document.bytes, open);

  const Sources& sources = document.analysis->sources();
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const std::string& source = sources.path(FileId(k));
    if (source != path && !source.starts_with(syntax::kPreludeFolder))
      document.imports[real_path(source)] = file_identity(source);
  }
  return *document.analysis;
}

std::optional<std::string> Workspace::uri_of(const editor::Analysis& analysis, FileId file) const {
  const std::string& path = analysis.sources().path(file);
  if (path.starts_with(syntax::kPreludeFolder)) {
    const auto copy = write_prelude_file(fs::path(path).filename(), analysis.sources().text(file));
    return copy ? std::optional(lsp::uri_of(*copy)) : std::nullopt;
  }
  // The editor knows an open file by its own spelling.
  for (const auto& [uri, document] : documents_) {
    if (path_of(uri) == path) return uri;
  }
  return lsp::uri_of(real_path(fs::absolute(path)));
}

}  // namespace ksc::driver::lsp
