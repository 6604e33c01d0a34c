#include "syntax/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "support/read_bytes.h"
#include "syntax/decode.h"
#include "syntax/parse.h"
#include "syntax/read.h"
#include "syntax/size_limits.h"

namespace ksc::syntax {
namespace {

namespace fs = std::filesystem;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kPrelude = std::to_array<EmbeddedFile>({
#include "prelude_files.inc"
});

bool is_library(const EmbeddedFile& file) { return file.name == "nn.ks" || file.name == "linalg.ks"; }

struct Editor {
  const OpenFiles& open;
  std::map<FileId, Draft>& drafts;
};

class Loader {
 public:
  Loader(Sources& sources, Diagnostics& diagnostics, Imports& imports, const Editor* editor = nullptr)
      : sources_(sources), diagnostics_(diagnostics), imports_(imports), editor_(editor) {}

  std::optional<std::vector<File>> load(std::span<const Input> inputs) {
    for (const EmbeddedFile& file : kPrelude) {
      if (!is_library(file)) add_embedded(file);
    }
    for (const Input& input : inputs) add_input(input, Origin::kGiven, {});
    while (!pending_.empty()) {
      for (const auto& [path, location] : std::exchange(pending_, {})) add_import(path, location);
    }
    if (!complete_ && editor_ == nullptr) return std::nullopt;
    return std::move(files_);
  }

 private:
  Diagnostic& fail(Location location, std::string message) {
    complete_ = false;
    return diagnostics_.error(location, std::move(message));
  }

  void add_embedded(const EmbeddedFile& file) {
    const std::string path = fmt::format("{}{}", kPreludeFolder, file.name);
    if (!seen_.insert(path).second) return;
    add_text(sources_.add(path, std::string(file.text)), is_library(file) ? Origin::kLibrary : Origin::kPrelude);
  }

  void add_import(const std::string& name, Location location) {
    const auto* embedded = std::ranges::find(kPrelude, name, &EmbeddedFile::name);
    const std::string path = fs::path(sources_.path(location.file)).parent_path() / name;
    const auto known = std::ranges::find(imports_.files, path, &Imports::File::path);
    std::error_code ignored;
    if (name.find('\0') != std::string::npos) {
      fail(location, "a path cannot hold the character 0");
    } else if (known != imports_.files.end()) {
      if (known->text && imports_.is_snapshot) add_input({path, known->text}, Origin::kImported, location);
    } else if (embedded != kPrelude.end() && (imports_.is_snapshot || !fs::exists(path, ignored))) {
      add_embedded(*embedded);
    } else {
      const std::size_t next = sources_.size();
      add_input({path, std::nullopt}, Origin::kImported, location);
      Imports::File& file = imports_.files.emplace_back(Imports::File{path, std::nullopt});
      if (sources_.size() > next) file.text = sources_.text(FileId(next));
    }
  }

  void add_input(const Input& input, Origin origin, Location named_at) {
    std::error_code error;
    const fs::path canonical = imports_.is_snapshot ? fs::path(input.path) : fs::canonical(input.path, error);
    if (!seen_.insert(error ? input.path : canonical.string()).second) return;

    const auto bytes = input.bytes ? input.bytes : find_bytes(input.path, named_at);
    if (const FileId file = bytes ? add_source(input.path, *bytes, named_at, sources_, diagnostics_) : FileId()) {
      add_text(file, origin);
    } else {
      complete_ = false;
    }
  }

  std::optional<std::string> find_bytes(const std::string& path, Location named_at) {
    if (editor_ != nullptr) {
      std::error_code ignored;
      const auto open = editor_->open.find(fs::weakly_canonical(path, ignored));
      if (open != editor_->open.end()) return std::string(open->second);
      // Reading a pipe would stop the editor's server, or take its input.
      if (fs::is_other(path, ignored))
        return fail(named_at, fmt::format("`{}` is not a plain file", path)), std::nullopt;
    }
    return read_source(path, named_at, diagnostics_);
  }

  void add_text(FileId id, Origin origin) {
    if (editor_ != nullptr) return add_forms((editor_->drafts[id] = read_draft(sources_, id)).forms, id, origin);
    if (const auto forms = read(sources_, id, diagnostics_)) return add_forms(*forms, id, origin);
    complete_ = false;
  }

  void add_forms(std::span<const SExpr> forms, FileId id, Origin origin) {
    File& file = files_.emplace_back(File{origin, {}});
    for (const SExpr& form : forms) {
      if (diagnostics_.errors().size() > kMaxMalformedForms) {
        complete_ = false;
        return;
      }
      const auto& declaration =
          file.declarations.emplace_back(parse_declaration(form, sources_.text(id), diagnostics_));
      if (const auto* import = std::get_if<Import>(&declaration.form))
        pending_.emplace_back(import->path, form.location);
    }
  }

  Sources& sources_;
  Diagnostics& diagnostics_;
  Imports& imports_;
  const Editor* editor_;
  std::vector<File> files_;
  std::vector<std::pair<std::string, Location>> pending_;  // The imports that are not yet loaded.
  std::set<std::string> seen_;
  bool complete_ = true;
};

}  // namespace

std::optional<std::string> read_source(const std::string& path, Location named_at, Diagnostics& diagnostics) {
  std::string bytes;
  const std::error_code error = read_bytes(path, bytes, kMaxFileBytes);
  if (!error) return bytes;
  diagnostics.error(named_at, fmt::format("cannot read `{}`: {}", path, error.message()));
  return std::nullopt;
}

FileId add_source(const std::string& path, std::string_view bytes, Location named_at, Sources& sources,
                  Diagnostics& diagnostics) {
  if (bytes.size() > kMaxFileBytes) {
    diagnostics.error(
        named_at, fmt::format("`{}` is larger than {} MiB, the limit for a source file", path, kMaxFileBytes >> 20U));
    return {};
  }
  DecodedText decoded = decode(bytes);
  const FileId file = sources.add(path, std::move(decoded.text));
  if (!decoded.fault) return file;
  diagnostics.error({file, decoded.fault->offset, 1}, decoded.fault->message).help("save the file as UTF-8");
  return {};
}

std::optional<std::vector<File>> load(std::span<const Input> inputs, Sources& sources, Diagnostics& diagnostics,
                                      Imports* imports) {
  Imports unwanted;
  return Loader(sources, diagnostics, imports != nullptr ? *imports : unwanted).load(inputs);
}

std::vector<File> load_drafts(const Input& input, const OpenFiles& open, std::map<FileId, Draft>& drafts,
                              Sources& sources, Diagnostics& diagnostics) {
  Imports unwanted;
  const Editor editor{open, drafts};
  return Loader(sources, diagnostics, unwanted, &editor).load({&input, 1}).value();
}

std::optional<std::string_view> find_library_of(std::string_view function) {
  for (const EmbeddedFile& file : kPrelude) {
    const bool has_it = file.text.find(fmt::format("\n(def {} ", function)) != std::string_view::npos;
    if (is_library(file) && has_it && !function.starts_with('$')) return file.name;
  }
  return std::nullopt;
}

}  // namespace ksc::syntax
