#include "driver/binding/snapshot.h"

#include <filesystem>

namespace ksc::driver {

using nlohmann::json;

json take_snapshot(const std::string& path, const syntax::Imports& imports, const Sources& sources) {
  const std::string folder = std::filesystem::path(path).parent_path() / "";
  json files = json::array();
  for (const auto& [name, text] : imports.files)
    files.push_back({name.substr(name.starts_with(folder) ? folder.size() : 0), text ? json(*text) : json()});
  std::size_t program = 0;
  while (sources.path(FileId(program)) != path) ++program;
  return {{"text", sources.text(FileId(program))}, {"imports", files}};
}

std::string open_snapshot(const std::string& path, const json& snapshot, syntax::Imports& imports) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  imports.is_snapshot = true;
  for (const json& file : snapshot.at("imports")) {
    imports.files.push_back({folder / file.at(0).get<std::string>(), std::nullopt});
    if (!file.at(1).is_null()) imports.files.back().text = file.at(1).get<std::string>();
  }
  return snapshot.at("text");
}

}  // namespace ksc::driver
