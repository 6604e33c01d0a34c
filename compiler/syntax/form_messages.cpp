// What the messages about all forms share.
#include <fmt/core.h>

#include "support/utf8.h"
#include "syntax/parse.h"

namespace ksc::syntax {

std::string quote(const SExpr& form) {
  constexpr std::size_t kLongest = 60;
  return fmt::format("`{}`", abbreviate(form.text, kLongest));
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
