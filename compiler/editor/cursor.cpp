#include "editor/cursor.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "support/locations.h"
#include "syntax/parse.h"

namespace ksc::editor {
namespace {

using syntax::Role;
using syntax::SExpr;

// Those that the item at `position` binds.
void add_variables(const SExpr& list, Role role, std::size_t position, std::vector<Variable>& variables) {
  const SExpr& item = list.items[position];
  const Role own = syntax::role_of_item(list, role, position);
  if (own != Role::kBinder && own != Role::kBinding && own != Role::kBindings) return;
  if (own == Role::kBinder && syntax::is_identifier(item))
    variables.push_back({&item, role == Role::kBinder && syntax::has_type(list) ? &list : nullptr});
  for (std::size_t k = 0; k < item.items.size(); ++k) add_variables(item, own, k, variables);
}

bool is_closed(const SExpr& list) {
  const bool has_own_end = list.items.empty() || end_of(list.items.back().location) < end_of(list.location);
  return has_own_end && (list.text.ends_with(')') || list.text.ends_with(']'));
}

bool reaches(const SExpr& form, std::uint32_t offset) {
  return offset < end_of(form.location) || (offset == end_of(form.location) && !(form.is_list() && is_closed(form)));
}

}  // namespace

Cursor::Cursor(const Analysis& analysis, std::uint32_t offset) {
  for (std::span<const SExpr> items = analysis.draft().forms;; items = form->items) {
    const auto after =
        std::ranges::upper_bound(items, offset, {}, [](const SExpr& item) { return item.location.offset; });
    form = after != items.begin() && reaches(after[-1], offset) ? &after[-1] : nullptr;
    if (!lists.empty()) {
      const SExpr& list = *lists.back();
      const auto position = static_cast<std::size_t>(after - items.begin()) - (form != nullptr ? 1 : 0);
      // The value of a binding does not see its pattern.
      for (std::size_t k = 0; k < position && role != Role::kBinding; ++k) add_variables(list, role, k, variables);
      const Role own = syntax::role_of_item(list, role, position);
      if (own == Role::kBinder && is_on_name()) add_variables(list, role, position, variables);
      role = own;
    }
    if (form == nullptr || !form->is_list() || form->location.offset == offset) return;
    lists.push_back(form);
  }
}

const Variable* Cursor::variable() const {
  if (!is_on_name() || (role != Role::kValue && role != Role::kBinder)) return nullptr;
  for (const Variable& variable : variables | std::views::reverse) {
    if (variable.name->text == form->text) return &variable;
  }
  return nullptr;
}

Location Cursor::function_name() const {
  Location name = form->location;
  for (auto list = lists.rbegin(); list != lists.rend() && (*list)->is(SExpr::Kind::kSquare); ++list)
    name = (*list)->location;
  return name;
}

}  // namespace ksc::editor
