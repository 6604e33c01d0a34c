// What the messages about all forms share.
#include <fmt/core.h>

#include <algorithm>

#include "support/utf8.h"
#include "syntax/parse.h"

namespace ksc::syntax {

std::string quote(const SExpr& form) {
  constexpr std::size_t kLongest = 60;
  std::size_t length = std::min(form.text.substr(0, kLongest).find('\n'), std::min(form.text.size(), kLongest));
  while (length < form.text.size() && continues_character(form.text[length])) ++length;
  return fmt::format("`{}{}`", form.text.substr(0, length), length < form.text.size() ? " ..." : "");
}

bool expect_items(const SExpr& form, std::size_t count, std::string_view usage, Diagnostics& diagnostics) {
  const std::size_t found = form.items.size() - 1;
  if (found == count) return true;
  Diagnostic& error =
      diagnostics.error(form.location, fmt::format("{} takes {} item{}, but this one has {}", quote(form.items.front()),
                                                   count, count == 1 ? "" : "s", found));
  if (found > count) error.note(form.items[count + 1].location, "this is the first one too many");
  error.help(fmt::format("the form is {}", usage));
  return false;
}

}  // namespace ksc::syntax
