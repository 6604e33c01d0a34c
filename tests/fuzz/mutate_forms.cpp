// Most changes of single bytes stop at the reader. These move whole forms, so that the checker sees the result.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace {

using Random = std::minstd_rand;

// The words and the bracketed lists, roughly: strings and block comments are not told apart.
std::vector<std::string_view> forms_of(std::string_view text) {
  std::vector<std::string_view> forms;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = std::min(text.find_first_of("()[] \n;", at), text.size());
    if (end > at) {
      forms.push_back(text.substr(at, end - at));
      at = end - 1;
    } else if (text[at] == ';') {
      at = std::min(text.find('\n', at), text.size());
    } else if (text[at] == '(' || text[at] == '[') {
      open.push_back(at);
    } else if ((text[at] == ')' || text[at] == ']') && !open.empty()) {
      forms.push_back(text.substr(open.back(), at + 1 - open.back()));
      open.pop_back();
    }
  }
  if (forms.empty()) forms.push_back(text);
  return forms;
}

// Changes one form of `text`, with the help of one from `donor`.
std::string graft(std::string_view text, std::string_view donor, Random& random) {
  // `@` is the old form, and `#` the donor's.
  constexpr std::string_view kEdits[] = {"#",       "#",       "#",        "#",        "",          "@ #",
                                         "# @",     "(# @)",   "[# @]",    "[@ #]",    "(tuple @)", "(Vec @)",
                                         "[fwd @]", "[rev @]", "[grad @]", "[shape @]"};
  const auto pick = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  const std::string_view old_form = pick(forms_of(text));
  const auto start = static_cast<std::size_t>(old_form.data() - text.data());
  std::string result(text.substr(0, start));
  for (const char& c : pick(kEdits)) {
    result += c == '@' ? old_form : c == '#' ? pick(forms_of(donor)) : std::string_view(&c, 1);
  }
  return result.append(text.substr(start + old_form.size()));
}

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t deliver(const std::string& text, std::uint8_t* out, std::size_t capacity) {
  return text.copy(reinterpret_cast<char*>(out), capacity);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  Random random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  return deliver(graft(as_text(data, size), as_text(data, size), random), data, capacity);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size, const std::uint8_t* donor,
                                                 std::size_t donor_size, std::uint8_t* out, std::size_t capacity,
                                                 unsigned seed) {
  Random random(seed);
  return deliver(graft(as_text(data, size), as_text(donor, donor_size), random), out, capacity);
}
