// The answers of the `editor` stage, as the protocol's JSON.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>

#include "driver/lsp/workspace.h"

namespace ksc::driver::lsp {

using Json = nlohmann::json;

// A request about one open file.
struct Question {
  Workspace& workspace;
  Document& document;
  const Json& params;
};

Json diagnostics(const Question& question);
Json hover(const Question& question);
Json definition(const Question& question);
Json completion(const Question& question);
Json document_symbols(const Question& question);
Json formatting(const Question& question);
// For the whole file. It may take seconds.
Json inlay_hints(editor::Analysis& analysis);

}  // namespace ksc::driver::lsp
