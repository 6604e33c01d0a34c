#include "support/cpp_identifier.h"

#include <algorithm>

#include "support/taken_names.h"
#include "support/utf8.h"
#include "support/word_list.h"

namespace ksc {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_taken(const std::string& identifier) {
  const auto starts_identifier = [&](std::string_view prefix) { return identifier.starts_with(prefix); };
  return lists_word(taken_names::kKeywords, identifier) || lists_word(taken_names::kMacros, identifier) ||
         (!identifier.ends_with('_') && std::ranges::any_of(taken_names::kMacroPrefixes, starts_identifier));
}

}  // namespace

std::string cpp_identifier(std::string_view name) {
  std::string identifier = name.empty() || is_digit(name.front()) ? "_" : "";
  for (const char c : name) {
    if (!continues_character(c)) identifier += is_letter(c) || is_digit(c) ? c : '_';
  }
  return is_taken(identifier) ? identifier + "_" : identifier;
}

bool is_global_name(const std::string& identifier) { return lists_word(taken_names::kGlobals, identifier); }

}  // namespace ksc
