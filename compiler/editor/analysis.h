// All that is known of one file of an editor, as it stands at one moment. The file may be at fault in any way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"
#include "syntax/load.h"
#include "types/check.h"
#include "types/environment.h"

namespace ksc::editor {

class Analysis {
 public:
  // The file is checked as a program of its own, with what it imports. A path in `syntax::kPreludeFolder` stands for
  // that built-in file, whatever the bytes.
  Analysis(const std::string& path, std::string bytes, const syntax::OpenFiles& open);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Sources& sources() const { return sources_; }
  FileId file() const { return file_; }
  std::string_view text() const { return sources_.text(file_); }
  const syntax::Draft& draft(FileId file) const { return drafts_.at(file); }
  const syntax::Draft& draft() const { return draft(file_); }
  types::Module& module() { return module_; }
  const types::Environment& environment() const { return module_.environment(); }

  // Each is in the file, in order. One that is in another file stands at the `import`, with a note of its own place.
  const std::vector<Diagnostic>& errors() const { return errors_; }
  // What the checker found for exactly that place of the file, less what an error has spoilt.
  std::vector<types::Annotation> annotations_at(Location location) const;

 private:
  void gather_errors();
  Location find_import_of(FileId imported) const;

  Sources sources_;
  std::map<FileId, syntax::Draft> drafts_;
  Diagnostics found_;
  types::Module module_;
  FileId file_;
  std::vector<Diagnostic> errors_;
  std::vector<types::Annotation> annotations_;  // Those of the file, by offset.
};

}  // namespace ksc::editor
