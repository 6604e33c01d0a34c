// The files that the editor has open.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "editor/analysis.h"

namespace ksc::driver::lsp {

struct Document {
  std::string uri;
  std::int64_t version = 0;
  // The editor has decoded the file, so its text is marked as UTF-8, lest its first characters pass for an encoding.
  std::string bytes;
  std::unique_ptr<editor::Analysis> analysis;  // Made when it is first needed, as is the next.
  std::optional<std::string> hints;            // As JSON.
  std::map<std::string, std::string> imports;  // The identity of each file that the analysis has read, by its path.
  bool has_new_errors = true;                  // The editor has not yet been told them.
};

class Workspace {
 public:
  void set_text(const std::string& uri, std::int64_t version, const std::string& text);
  void close(const std::string& uri);
  // Forgets what is known of each file whose imports have changed there.
  void notice_changes_on_disk();

  // Null if it is not open.
  Document* find(const std::string& uri);
  // One whose errors are new, or null. The latest to be edited comes first.
  Document* find_unpublished();

  editor::Analysis& analyse(Document& document);

  // That of a file of the analysis. A file of the prelude is first written to the cache, for the editor to open.
  std::optional<std::string> uri_of(const editor::Analysis& analysis, FileId file) const;

 private:
  void forget_readers_of(const std::string& changed);

  std::map<std::string, Document> documents_;
  std::string latest_;
};

}  // namespace ksc::driver::lsp
