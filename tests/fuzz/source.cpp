// Any bytes, as a source file. They must give either a program or messages, and never an exception.
#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "syntax/decode.h"
#include "syntax/parse.h"
#include "syntax/read.h"
#include "types/check.h"
#include "types/entry.h"

namespace {

using namespace ksc;

// Reading the prelude would take most of each input's time, so it is read once.
std::optional<types::Module> check_after_prelude(std::string text, Sources& sources, Diagnostics& diagnostics) {
  static Sources prelude;
  static const auto files = std::make_shared<std::vector<syntax::File>>(syntax::load({}, prelude, diagnostics).value());
  static syntax::File& file = files->emplace_back(syntax::File{syntax::Origin::kGiven, {}});
  sources = prelude;
  const FileId id = sources.add("input.ks", std::move(text));
  const auto forms = syntax::read(sources, id, diagnostics);
  if (!forms) return std::nullopt;
  file.declarations.clear();
  for (const syntax::SExpr& form : *forms)
    file.declarations.push_back(syntax::parse_declaration(form, sources.text(id), diagnostics));
  std::optional<types::Module> module = types::check_loaded(files, diagnostics);
  return diagnostics.empty() ? std::move(module) : std::nullopt;
}

// What `build` and `call` go on to ask of the checker.
void make_entries(types::Module& module, std::size_t choice, Diagnostics& diagnostics) {
  constexpr std::string_view kDerivations[] = {
      "fwd", "rev", "grad", "value_and_grad", "jacobian", "value_and_jacobian", "shape", "suffwdpass", "sufrevpass"};
  const std::vector<types::Entry> entries = types::default_exports(module);
  types::check_identifiers(module.program(), entries, diagnostics);
  types::main_entry(module, diagnostics);
  for (const types::Entry& entry : entries) {
    const std::string name = fmt::format("[{} {}]", kDerivations[choice++ % std::size(kDerivations)], entry.name);
    const auto& parameters = module.program()[entry.function].parameters;
    std::vector<std::string> wrt;
    if (choice % 3 == 0 && !parameters.empty()) wrt.push_back(parameters.front().name);
    Diagnostics refusal;
    const bool is_made = types::make_entry(module, name, wrt, refusal).has_value();
    expect(is_made == refusal.empty(), "an entry is refused exactly when there is a message");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  const auto [text, fault] = syntax::decode(bytes);
  const std::size_t import = text.find("(import");
  // An import from another folder could name a device, and wait on it for ever.
  if (text.find_first_of("/\\", import) != std::string::npos) return -1;
  Sources sources;
  Diagnostics diagnostics;
  std::optional<types::Module> module = fault || import != std::string::npos
                                            ? types::check_text(bytes, sources, diagnostics)
                                            : check_after_prelude(text, sources, diagnostics);
  expect(module.has_value() == diagnostics.empty(), "a program is refused exactly when there is a message");
  if (module) make_entries(*module, size, diagnostics);
  const std::string messages = render(sources, diagnostics);
  expect(!syntax::decode(messages).fault, "messages are valid UTF-8");
  expect(messages.find('\033') == std::string::npos, "a source cannot drive the terminal");
  return 0;
}
