#include "editor/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/locations.h"

namespace ksc::editor {
namespace {

namespace fs = std::filesystem;

std::uint32_t start_of(const types::Annotation& annotation) { return annotation.location.offset; }

// A library is only there for a program that imports it.
syntax::Input input_for(const std::string& path, std::string bytes) {
  if (!path.starts_with(syntax::kPreludeFolder)) return {path, std::move(bytes)};
  return {std::string(syntax::kPreludeFolder), fmt::format("(import \"{}\")", fs::path(path).filename().string())};
}

}  // namespace

Analysis::Analysis(const std::string& path, std::string bytes, const syntax::OpenFiles& open)
    : module_(types::check_drafts(
          syntax::load_drafts(input_for(path, std::move(bytes)), open, drafts_, sources_, found_), found_)) {
  for (std::size_t k = 0; k < sources_.size() && !file_; ++k) {
    if (sources_.path(FileId(k)) == path) file_ = FileId(k);
  }
  // One that is too large, or is not text, has no forms.
  if (!file_) file_ = sources_.add(path, "");
  drafts_.try_emplace(file_);
  gather_errors();
  for (const types::Annotation& annotation : *environment().annotations) {
    if (annotation.location.file == file_ && !types::is_faulty(annotation.type)) annotations_.push_back(annotation);
  }
  std::ranges::stable_sort(annotations_, {}, start_of);
}

std::vector<types::Annotation> Analysis::annotations_at(Location location) const {
  std::vector<types::Annotation> found;
  for (const types::Annotation& annotation : std::ranges::equal_range(annotations_, location.offset, {}, start_of)) {
    if (annotation.location == location) found.push_back(annotation);
  }
  return found;
}

void Analysis::gather_errors() {
  for (const auto& [file, draft] : drafts_) errors_.insert(errors_.end(), draft.faults.begin(), draft.faults.end());
  for (const Diagnostic& error : found_.errors()) {
    const auto draft = drafts_.find(error.location.file);
    const auto holds_error = [&](Location guess) { return contains(guess, error.location); };
    if (draft == drafts_.end() || std::ranges::none_of(draft->second.guesses, holds_error)) errors_.push_back(error);
  }
  for (Diagnostic& error : errors_) {
    const Location place = error.location;
    if (place.file == file_) continue;
    error.location = find_import_of(place.file);
    if (!place.file) continue;
    error.notes.insert(error.notes.begin(), {place, error.message});
    error.message = fmt::format("in `{}`: {}", fs::path(sources_.path(place.file)).filename().string(), error.message);
  }
  std::ranges::stable_sort(errors_, {}, [](const Diagnostic& error) { return error.location.offset; });
}

// For a file that is only imported by another, it gives the first `import`.
Location Analysis::find_import_of(FileId imported) const {
  const fs::path folder = fs::path(sources_.path(file_)).parent_path();
  Location first{file_};
  for (const syntax::File& file : *environment().files) {
    if (file.origin != syntax::Origin::kGiven || !imported) continue;
    for (const syntax::Declaration& declaration : file.declarations) {
      const auto* import = std::get_if<syntax::Import>(&declaration.form);
      if (import == nullptr || declaration.location.file != file_) continue;
      if (folder / import->path == sources_.path(imported)) return declaration.location;
      if (first.length == 0) first = declaration.location;
    }
  }
  return first;
}

}  // namespace ksc::editor
