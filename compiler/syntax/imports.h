#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ksc::syntax {

// The files that a program imports from disk, in the order that they are read.
struct Imports {
  struct File {
    std::string path;
    std::optional<std::string> text;  // None if an earlier path has led to the same file.
  };

  std::vector<File> files;
  bool is_snapshot = false;  // The files are given, and stand in for the disk. Otherwise loading fills them in.
};

}  // namespace ksc::syntax
