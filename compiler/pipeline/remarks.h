// The passes' remarks, as a user reads them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/ir.h"
#include "support/source.h"

namespace ksc::pipeline {

struct RemarksOfLine {
  struct Remark {
    int column;
    bool in_reverse_pass;
    std::string text;

    std::string with_column() const;
    std::string without_column() const;
    friend bool operator==(const Remark&, const Remark&) = default;
  };

  FileId file;
  int line;
  std::vector<Remark> remarks;
};

// In the order of the source, and each remark once. One form gives many loops: its forward and reverse passes, and a
// copy for each place that inlines it.
std::vector<RemarksOfLine> group_by_line(const Sources& sources, std::span<const ir::Remark> remarks);

}  // namespace ksc::pipeline
