#include "data/npz.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "data/npy.h"
#include "data/zip.h"
#include "support/error.h"

namespace ksc::data {
namespace {

using types::Type;
using Kind = Type::Kind;
using value::Leaf;
using value::LeafType;
using value::Value;

// The leaves of a tensor of tuples must agree in its sizes.
void check_sizes(const std::vector<Leaf>& leaves, const value::Layout& layout) {
  if (layout.type.is(Kind::kTensor)) {
    const auto sizes = [&](std::size_t leaf) {
      return std::span(leaves[leaf].sizes).subspan(layout.first_axis, static_cast<std::size_t>(layout.type.rank()));
    };
    for (std::size_t leaf = layout.first_leaf + 1; leaf < layout.end_leaf; ++leaf) {
      if (std::ranges::equal(sizes(leaf), sizes(layout.first_leaf))) continue;
      throw UserError(fmt::format("the arrays that make up one {} differ in size: ({}) and ({})",
                                  layout.type.to_string(), fmt::join(sizes(layout.first_leaf), ", "),
                                  fmt::join(sizes(leaf), ", ")));
    }
    if (std::ranges::count(sizes(layout.first_leaf), 0) > 0) return;
  }
  for (const value::Layout& part : layout.parts) check_sizes(leaves, part);
}

// As `numpy.savez` names the arrays that it is given without a name.
bool is_numbered(const ZipMember& member) {
  constexpr std::string_view kPrefix = "arr_";
  const std::string stem = member.name.substr(0, member.name.rfind(".npy"));
  return stem.starts_with(kPrefix) && stem.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
}

void put_in_order(std::vector<ZipMember>& members) {
  if (std::ranges::none_of(members, is_numbered)) return;
  // `numpy.savez(file, x, w=y)` stores y first, so the stored order would swap the two.
  if (!std::ranges::all_of(members, is_numbered)) {
    throw UserError("only some of the arrays have names, so their order is unclear; name all of them, or none");
  }
  std::ranges::sort(members, {}, [](const ZipMember& member) { return std::pair(member.name.size(), member.name); });
}

void add_array_names(Type type, const std::string& path, std::vector<std::string>& names) {
  while (type.is(Kind::kTensor) || type.is(Kind::kOpaque)) type = type.element();
  if (type.parts().empty()) names.push_back(path + "npy");
  for (std::size_t k = 0; k < type.parts().size(); ++k)
    add_array_names(type.parts()[k], path + (type.is_record() ? type.fields()[k] : std::to_string(k)) + '.', names);
}

// The path to each leaf of a record, as in `lead.weight.npy`. Other types have none, nor a record whose paths coincide.
std::vector<std::string> array_names(Type type) {
  while (type.is(Kind::kTensor)) type = type.element();
  std::vector<std::string> names;
  if (type.is_record()) add_array_names(type, "", names);
  return std::set(names.begin(), names.end()).size() == names.size() ? names : std::vector<std::string>();
}

// Keyword arguments come in any order, so that of the file must not decide which field is which.
void put_in_order(std::vector<ZipMember>& members, std::span<const std::string> names) {
  for (auto next = members.begin(); const std::string& name : names) {
    const auto found = std::ranges::find(next, members.end(), name, &ZipMember::name);
    if (found == members.end()) {
      throw UserError(fmt::format("no array is named `{}`; name each after its field, or name none",
                                  name.substr(0, name.rfind('.'))));
    }
    std::iter_swap(next++, found);
  }
}

}  // namespace

Value from_npz(std::string_view bytes, Type type, int float_bits) {
  std::vector<ZipMember> members = unzip(bytes);
  const std::vector<LeafType> types = value::leaf_types(type);
  if (members.size() != types.size()) {
    throw UserError(
        fmt::format("{} needs {} arrays, but the file holds {}", type.to_string(), types.size(), members.size()));
  }
  const std::vector<std::string> names = array_names(type);
  const auto is_field = [&](const ZipMember& member) { return std::ranges::count(names, member.name) > 0; };
  if (names.empty() || (std::ranges::all_of(members, is_numbered) && !std::ranges::all_of(members, is_field))) {
    put_in_order(members);
  } else {
    put_in_order(members, names);
  }
  Value value{type, float_bits};
  for (std::size_t i = 0; i < types.size(); ++i) {
    const ZipMember member = std::move(members[i]);  // Freed as soon as it is read.
    try {
      value.leaves.push_back(read_array(member.contents, types[i], float_bits));
    } catch (const UserError& error) {
      throw UserError(fmt::format("in `{}`: {}", member.name, error.what()));
    }
  }
  check_sizes(value.leaves, value::Layout(type));
  return value;
}

std::string to_npz(const Value& value) {
  const std::vector<std::string> names = array_names(value.type);
  std::vector<ZipMember> members;
  for (const LeafType& type : value::leaf_types(value.type)) {
    const Leaf& leaf = value.leaves[members.size()];
    members.push_back({names.empty() ? fmt::format("arr_{}.npy", members.size()) : names[members.size()],
                       write_array(leaf, type, value.float_bits)});
  }
  return zip(members);
}

}  // namespace ksc::data
