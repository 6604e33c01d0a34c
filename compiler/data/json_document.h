// From JSON text to the library's document, whatever type it is meant for.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace ksc::data {

// Also takes NaN, Infinity and -Infinity, keeps the sign of -0, and refuses a key that repeats. Throws a UserError.
nlohmann::json parse_json(std::string_view text);

// For messages. A place is a path such as `[2].mass`, and is empty for the whole document.
inline std::string at_place(const std::string& place) { return place.empty() ? "" : " at " + place; }
inline std::string in_quotes(const std::string& key) { return nlohmann::json(key).dump(); }

}  // namespace ksc::data
