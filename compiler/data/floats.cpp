#include "data/floats.h"

#include <fmt/core.h>

#include "value/reader.h"
#include "value/writer.h"

namespace ksc::data {
namespace {

using value::Layout;
using value::Value;
using Kind = types::Type::Kind;

// Copies a value, and puts what `replace` gives in place of each Float. Its tangent holds nothing else.
template <class Replace>
struct Copier {
  value::Reader reader;
  value::Writer writer;
  Replace replace;
  std::vector<std::int64_t> position{};  // As in the value's JSON.

  void copy(const Layout& from, const Layout& to) {
    if (to.type.is(Kind::kFloat)) writer.number(to, replace(reader.number(from), position));
    if (to.type.is(Kind::kInteger)) writer.integer(to, reader.integer(from));
    if (to.type.is(Kind::kBool)) writer.boolean(to, reader.boolean(from));
    if (to.type.is(Kind::kString)) writer.string(to, reader.string(from));
    if (to.type.is(Kind::kTuple))
      for_each(std::ssize(to.parts), [&](std::size_t k) { copy(from.parts[k], to.parts[k]); });
    if (!to.type.is(Kind::kTensor)) return;
    const auto sizes = reader.sizes(from);
    writer.sizes(to, sizes);
    copy_axes(sizes, from.element(), to.element());
  }

  void copy_axes(std::span<const std::int64_t> sizes, const Layout& from, const Layout& to) {
    sizes.empty() ? copy(from, to) : for_each(sizes[0], [&](std::size_t) { copy_axes(sizes.subspan(1), from, to); });
  }

  template <class Visit>
  void for_each(std::int64_t count, const Visit& visit) {
    for (position.push_back(0); position.back() < count; ++position.back())
      visit(static_cast<std::size_t>(position.back()));
    position.pop_back();
  }
};

template <class Replace>
Value map_floats(const Value& value, types::Type type, const Replace& replace) {
  Copier<Replace> copier{value::Reader(value), {type, value.float_bits}, replace};
  copier.copy(copier.reader.layout, copier.writer.layout);
  return copier.writer.finish();
}

Value filled(const Value& value, types::Type type, std::span<const double> floats) {
  auto next = floats.begin();
  return map_floats(value, type, [&](double, const auto&) { return *next++; });
}

std::string spell_position(types::Type type, std::span<const std::int64_t> position) {
  std::string text;
  for (auto step = position.begin(); step != position.end();) {
    if (type.is(Kind::kTuple)) {
      const auto part = static_cast<std::size_t>(*step++);
      text += type.is_record() ? '.' + type.fields()[part] : fmt::format("[{}]", part);
      type = type.parts()[part];
      continue;
    }
    for (int axis = 0; axis < type.rank(); ++axis) text += fmt::format("[{}]", *step++);
    type = type.element();
  }
  return text;
}

}  // namespace

std::vector<double> floats_of(const Value& value) {
  std::vector<double> floats;
  map_floats(value, value.type, [&](double x, const auto&) { return floats.emplace_back(x); });
  return floats;
}

Value with_floats(const Value& value, std::span<const double> floats) { return filled(value, value.type, floats); }

Value tangent_with_floats(const Value& value, std::span<const double> floats) {
  return filled(value, value.type.tangent(), floats);
}

std::string position_of_float(const Value& value, std::size_t index) {
  std::string text;
  map_floats(value, value.type, [&](double x, const std::vector<std::int64_t>& position) {
    if (index-- != 0) return x;
    text = spell_position(value.type, position);
    return x;
  });
  return text;
}

}  // namespace ksc::data
