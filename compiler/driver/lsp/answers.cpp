#include "driver/lsp/answers.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/lsp/coordinates.h"
#include "editor/completion.h"
#include "editor/hover.h"
#include "editor/remarks.h"
#include "format/format.h"
#include "support/locations.h"
#include "syntax/decode.h"

namespace ksc::driver::lsp {
namespace {

using editor::Analysis;

constexpr std::size_t kMostErrors = 200;

Json position_json(const Sources& sources, FileId file, std::uint32_t offset) {
  const auto [line, character] = position_of(sources, file, offset);
  return {{"line", line}, {"character", character}};
}

Json range_json(const Sources& sources, Location location) {
  const auto end = std::min(end_of(location), static_cast<std::uint32_t>(sources.text(location.file).size()));
  return {{"start", position_json(sources, location.file, location.offset)},
          {"end", position_json(sources, location.file, end)}};
}

// Null if the editor cannot be shown the file.
Json location_json(const Question& question, const Analysis& analysis, Location location) {
  const auto uri = question.workspace.uri_of(analysis, location.file);
  return uri ? Json{{"uri", *uri}, {"range", range_json(analysis.sources(), location)}} : Json();
}

const Analysis& analysis_for(const Question& question) { return question.workspace.analyse(question.document); }

std::uint32_t asked_offset(const Question& question, const Analysis& analysis) {
  const Json& position = question.params.at("position");
  return offset_of(analysis.sources(), analysis.file(), {position.at("line"), position.at("character")});
}

// The protocol's numbers for a CompletionItemKind and a SymbolKind.
std::pair<int, int> kind_numbers(editor::Kind kind) {
  switch (kind) {
    case editor::Kind::kFunction: return {3, 12};
    case editor::Kind::kType: return {7, 5};
    case editor::Kind::kRecord: return {22, 23};
    case editor::Kind::kField: return {5, 8};
    case editor::Kind::kVariable: return {6, 13};
    case editor::Kind::kKeyword: break;
  }
  return {14, 20};
}

// An error in a long form would otherwise underline all of it.
Location first_line_of(const Analysis& analysis, Location location) {
  const std::size_t line_end = analysis.text().substr(location.offset, location.length).find('\n');
  if (line_end != std::string_view::npos) location.length = static_cast<std::uint32_t>(line_end);
  return location;
}

Json diagnostic_json(const Question& question, const Analysis& analysis, const Diagnostic& error) {
  constexpr int kErrorSeverity = 1;
  std::string message = error.message;
  Json related = Json::array();
  for (const auto& [location, text] : error.notes) {
    if (Json place = location.file ? location_json(question, analysis, location) : Json(); place.is_null()) {
      message += "\nnote: " + text;
    } else {
      related.push_back({{"location", std::move(place)}, {"message", text}});
    }
  }
  for (const std::string& help : error.helps) message += "\nhelp: " + help;
  return {{"range", range_json(analysis.sources(), first_line_of(analysis, error.location))},
          {"severity", kErrorSeverity},
          {"source", "ksc"},
          {"message", message},
          {"relatedInformation", std::move(related)}};
}

}  // namespace

Json diagnostics(const Question& question) {
  const Analysis& analysis = analysis_for(question);
  Json all = Json::array();
  for (const Diagnostic& error : analysis.errors()) {
    if (all.size() < kMostErrors) all.push_back(diagnostic_json(question, analysis, error));
  }
  return all;
}

Json hover(const Question& question) {
  const Analysis& analysis = analysis_for(question);
  const editor::Cursor cursor(analysis, asked_offset(question, analysis));
  const std::string text = editor::describe(analysis, cursor);
  if (text.empty()) return nullptr;
  return {{"contents", {{"kind", "markdown"}, {"value", text}}},
          {"range", range_json(analysis.sources(), cursor.form->location)}};
}

Json definition(const Question& question) {
  const Analysis& analysis = analysis_for(question);
  Json places = Json::array();
  for (const Location location : editor::find_definitions(analysis, {analysis, asked_offset(question, analysis)})) {
    if (Json place = location_json(question, analysis, location); !place.is_null()) places.push_back(std::move(place));
  }
  return places;
}

Json completion(const Question& question) {
  const Analysis& analysis = analysis_for(question);
  const auto [replaced, items] = editor::complete(analysis, asked_offset(question, analysis));
  // Names hold punctuation, so an editor's own idea of a word would be wrong.
  const Json range = range_json(analysis.sources(), replaced);
  Json all = Json::array();
  for (const editor::Completion& item : items) {
    const std::string rank = fmt::format("{:06}", all.size());
    Json& entry = all.emplace_back();
    entry["label"] = item.name;
    entry["kind"] = kind_numbers(item.kind).first;
    entry["sortText"] = rank;
    entry["textEdit"]["range"] = range;
    entry["textEdit"]["newText"] = item.name;
    if (!item.detail.empty()) entry["detail"] = item.detail;
    if (!item.comment.empty()) entry["documentation"] = item.comment;
  }
  return all;
}

Json document_symbols(const Question& question) {
  const Analysis& analysis = analysis_for(question);
  Json all = Json::array();
  for (const editor::Symbol& symbol : editor::find_symbols(analysis)) {
    if (symbol.location.file != analysis.file() || symbol.kind == editor::Kind::kField) continue;
    all.push_back({{"name", symbol.name},
                   {"kind", kind_numbers(symbol.kind).second},
                   {"range", range_json(analysis.sources(), symbol.whole)},
                   {"selectionRange", range_json(analysis.sources(), symbol.location)}});
  }
  return all;
}

Json formatting(const Question& question) {
  const std::string& bytes = question.document.bytes;
  Sources sources;
  Diagnostics already_shown;
  const FileId file = syntax::add_source("", bytes, {}, sources, already_shown);
  const auto text = file ? format::format_file(sources, file, already_shown) : std::nullopt;
  if (!text) return nullptr;
  const std::string_view old = std::string_view(bytes).substr(syntax::kUtf8Mark.size());
  std::string formatted = syntax::encode_like(bytes, *text);
  if (!old.starts_with(syntax::kUtf8Mark)) formatted.erase(0, syntax::kUtf8Mark.size());
  if (formatted == old) return Json::array();
  const auto size = static_cast<std::uint32_t>(sources.text(file).size());
  Json range = range_json(sources, {file, 0, size});
  // Neovim takes a last line to have an ending, and would add that of the new text to it.
  if (const Position end = position_of(sources, file, size); end.character > 0)
    range["end"] = {{"line", end.line + 1}, {"character", 0}};
  return Json::array({{{"range", range}, {"newText", formatted}}});
}

Json inlay_hints(Analysis& analysis) {
  const Sources& sources = analysis.sources();
  Json hints = Json::array();
  for (const pipeline::RemarksOfLine& remarks : editor::find_remarks(analysis)) {
    const std::string_view line = sources.line(remarks.file, remarks.line);
    const auto end = static_cast<std::uint32_t>(line.data() + line.size() - analysis.text().data());
    std::vector<std::string> summaries;
    std::string label;
    std::string tooltip;
    for (const auto& remark : remarks.remarks) {
      tooltip += fmt::format("{}{}", tooltip.empty() ? "" : "\n", remark.with_column());
      if (std::ranges::count(summaries, remark.without_column()) > 0) continue;
      label += fmt::format("{}{}", label.empty() ? "" : "; ", summaries.emplace_back(remark.without_column()));
    }
    hints.push_back({{"position", position_json(sources, remarks.file, end)},
                     {"label", label},
                     {"tooltip", tooltip},
                     {"paddingLeft", true}});
  }
  return hints;
}

}  // namespace ksc::driver::lsp
