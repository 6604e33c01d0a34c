#include "driver/data/leaves.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "support/error.h"

namespace ksc::driver {
namespace {

using types::Type;
using Kind = Type::Kind;
using value::Value;
using Path = std::span<const std::size_t>;

Value follow(const Value& whole, Path path) {
  if (path.empty()) return whole;
  if (const auto* tuple = std::get_if<value::Tuple>(&whole.form)) return follow(tuple->parts[path[0]], path.subspan(1));
  const auto& tensor = std::get<value::Tensor>(whole.form);
  value::Tensor leaf{tensor.sizes, {}};
  leaf.elements.reserve(tensor.elements.size());
  for (const Value& element : tensor.elements) leaf.elements.push_back(follow(element, path));
  return {std::move(leaf)};
}

// The first leaf to reach a tuple or a tensor makes it, and the others fill it in.
void insert(Value& whole, Type type, Path path, Value leaf) {
  if (path.empty()) {
    whole = std::move(leaf);
  } else if (type.is(Kind::kRecord)) {
    insert(whole, type.element(), path, std::move(leaf));
  } else if (type.is(Kind::kTuple)) {
    if (!std::holds_alternative<value::Tuple>(whole.form))
      whole.form = value::Tuple{std::vector<Value>(type.parts().size())};
    insert(std::get<value::Tuple>(whole.form).parts[path[0]], type.parts()[path[0]], path.subspan(1), std::move(leaf));
  } else {
    auto& column = std::get<value::Tensor>(leaf.form);
    if (!std::holds_alternative<value::Tensor>(whole.form)) {
      whole.form = value::Tensor{column.sizes, std::vector<Value>(column.elements.size())};
    }
    auto& tensor = std::get<value::Tensor>(whole.form);
    if (tensor.sizes != column.sizes) {
      throw UserError(fmt::format("the arrays that make up one {} differ in size: ({}) and ({})", type.to_string(),
                                  fmt::join(tensor.sizes, ", "), fmt::join(column.sizes, ", ")));
    }
    for (std::size_t i = 0; i < column.elements.size(); ++i) {
      insert(tensor.elements[i], type.element(), path, std::move(column.elements[i]));
    }
  }
}

}  // namespace

std::vector<Leaf> leaves_of(Type type) {
  if (type.is(Kind::kRecord)) return leaves_of(type.element());
  if (type.is(Kind::kTensor)) {
    std::vector<Leaf> leaves = leaves_of(type.element());
    for (Leaf& leaf : leaves) leaf.type = Type::tensor(type.rank(), leaf.type);
    return leaves;
  }
  if (!type.is(Kind::kTuple) || type.parts().empty()) return {Leaf{type, {}}};
  std::vector<Leaf> leaves;
  for (std::size_t part = 0; part < type.parts().size(); ++part) {
    for (Leaf& leaf : leaves_of(type.parts()[part])) {
      leaf.path.insert(leaf.path.begin(), part);
      leaves.push_back(std::move(leaf));
    }
  }
  return leaves;
}

Value extract(const Value& whole, const Leaf& leaf) { return follow(whole, leaf.path); }

Value assemble(Type type, std::vector<Value> leaves) {
  Value whole;
  auto next = leaves.begin();
  for (const Leaf& leaf : leaves_of(type)) insert(whole, type, leaf.path, std::move(*next++));
  return whole;
}

}  // namespace ksc::driver
