#include "format/format.h"

#include <algorithm>

#include "format/layout.h"
#include "format/tree.h"
#include "support/error.h"
#include "syntax/draft.h"
#include "syntax/parse.h"
#include "syntax/read.h"
#include "syntax/size_limits.h"

namespace ksc::format {
namespace {

bool has_same_tokens(std::string_view text, std::span<const syntax::Token> tokens, std::string formatted) {
  Sources sources;
  const FileId file = sources.add("", std::move(formatted));
  const auto spelled_in = [](std::string_view whole) {
    return [whole](syntax::Token token) { return spelling(whole, token.location); };
  };
  return std::ranges::equal(tokens, syntax::tokenize(sources, file), {}, spelled_in(text),
                            spelled_in(sources.text(file)));
}

}  // namespace

std::optional<std::string> format_file(const Sources& sources, FileId file, Diagnostics& diagnostics) {
  const std::string_view text = sources.text(file);
  const std::size_t earlier_errors = diagnostics.errors().size();
  const syntax::Draft draft = syntax::read_draft(sources, file);
  for (const Diagnostic& fault : draft.faults) diagnostics.add(fault);
  if (!draft.faults.empty()) return std::nullopt;
  for (const syntax::SExpr& form : draft.forms) {
    if (diagnostics.errors().size() > earlier_errors + syntax::kMaxMalformedForms) break;
    syntax::parse_declaration(form, text, diagnostics);
  }
  if (diagnostics.errors().size() > earlier_errors) return std::nullopt;

  std::string formatted = lay_out(make_tree(text, draft.forms, draft.tokens));
  // The result replaces the user's only copy.
  expect(has_same_tokens(text, draft.tokens, formatted), "formatting would change a token or a comment");
  return formatted;
}

}  // namespace ksc::format
