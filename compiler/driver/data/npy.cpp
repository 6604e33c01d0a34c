#include "driver/data/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "driver/data/bytes.h"
#include "driver/data/leaves.h"
#include "driver/data/npy_header.h"
#include "driver/data/numbers.h"
#include "driver/data/zip.h"
#include "support/error.h"

namespace ksc::driver {
namespace {

using types::Type;
using Kind = Type::Kind;
using value::Value;

// The array that holds a leaf.
struct Layout {
  std::size_t axes = 0;
  Type item;
};

Layout layout_of(Type leaf) {
  Layout layout{0, leaf};
  for (; layout.item.is(Kind::kTensor); layout.item = layout.item.element()) {
    layout.axes += static_cast<std::size_t>(layout.item.rank());
  }
  if (layout.item.is(Kind::kString)) throw UserError("a String does not fit in a NumPy file; use JSON");
  if (layout.item.is(Kind::kTuple)) ++layout.axes;
  return layout;
}

Leaf only_leaf(Type type) {
  const std::vector<Leaf> leaves = leaves_of(type);
  if (leaves.size() == 1) return leaves[0];
  throw UserError(
      fmt::format("a .npy file holds one array, but {} needs {}; use .npz or JSON", type.to_string(), leaves.size()));
}

double widen_half(std::uint64_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const double fraction = bits & 0x3ff;
  const double sign = bits >> 15 ? -1 : 1;
  if (exponent == 0x1f) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25));
}

class ArrayReader {
 public:
  ArrayReader(std::string_view bytes, int float_bits) : float_bits_(float_bits) {
    ByteReader reader(bytes);
    header_ = NpyHeader::read(reader);
    items_ = reader.rest();
    const std::size_t axes = header_.shape.size();
    strides_.resize(axes);
    std::size_t stride = header_.item_bytes;
    for (std::size_t step = 0; step < axes; ++step) {
      const std::size_t axis = header_.fortran_order ? step : axes - 1 - step;
      strides_[axis] = stride;
      // Sizes beside a 0 must not overflow either, since they count the empty tensors to be made.
      const std::int64_t size = std::max<std::int64_t>(header_.shape[axis], 1);
      if (__builtin_mul_overflow(stride, size, &stride)) throw UserError("the array's shape overflows");
    }
    const std::size_t wanted = std::ranges::count(header_.shape, 0) > 0 ? 0 : stride;
    if (wanted != items_.size()) {
      throw UserError(fmt::format("an array of shape {} takes {} bytes, but the file holds {}", header_.shape_text(),
                                  wanted, items_.size()));
    }
  }

  Value read(Type leaf) const {
    const Layout layout = layout_of(leaf);
    if (layout.axes != header_.shape.size() || (layout.item.is(Kind::kTuple) && header_.shape.back() != 0)) {
      throw UserError(fmt::format("{} needs an array of rank {}{}, but this one has shape {}", leaf.to_string(),
                                  layout.axes, layout.item.is(Kind::kTuple) ? " whose last size is 0" : "",
                                  header_.shape_text()));
    }
    return read_from(leaf, 0, 0);
  }

 private:
  Value read_from(Type type, std::size_t axis, std::size_t offset) const {
    if (type.is(Kind::kTuple)) return {value::Tuple{}};
    if (!type.is(Kind::kTensor)) return convert(item_bits(offset), type);
    const auto sizes = std::span(header_.shape).subspan(axis, static_cast<std::size_t>(type.rank()));
    value::Tensor tensor{{sizes.begin(), sizes.end()}, {}};
    std::size_t count = 1;
    for (const std::int64_t size : sizes) count *= static_cast<std::size_t>(size);
    tensor.elements.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
      std::size_t element_offset = offset;
      for (std::size_t inner = sizes.size(), rest = index; inner-- > 0;
           rest /= static_cast<std::size_t>(sizes[inner])) {
        element_offset += rest % static_cast<std::size_t>(sizes[inner]) * strides_[axis + inner];
      }
      tensor.elements.push_back(read_from(type.element(), axis + sizes.size(), element_offset));
    }
    return {std::move(tensor)};
  }

  std::uint64_t item_bits(std::size_t offset) const {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < header_.item_bytes; ++i) {
      bits =
          bits << 8 | static_cast<std::uint8_t>(items_[offset + (header_.big_endian ? i : header_.item_bytes - 1 - i)]);
    }
    return bits;
  }

  Value convert(std::uint64_t bits, Type type) const {
    switch (header_.kind) {
      case NpyHeader::Kind::kFloat:
        if (header_.item_bytes == 2) return convert_number(widen_half(bits), type);
        if (header_.item_bytes == 4)
          return convert_number<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), type);
        return convert_number(std::bit_cast<double>(bits), type);
      case NpyHeader::Kind::kSigned: {
        const std::size_t unused = 64 - 8 * header_.item_bytes;
        return convert_number(static_cast<std::int64_t>(bits << unused) >> unused, type);
      }
      case NpyHeader::Kind::kUnsigned: return convert_number(bits, type);
      case NpyHeader::Kind::kBool: return convert_number<std::int64_t>(bits != 0, type);
    }
    throw InternalError("unknown kind of dtype");
  }

  // Only a Float may round.
  template <class Number>
  Value convert_number(Number number, Type type) const {
    if (type.is(Kind::kFloat)) return {round_to_float(static_cast<double>(number), float_bits_)};
    if (type.is(Kind::kBool) && (number == 0 || number == 1)) return {number == 1};
    if (type.is(Kind::kInteger)) {
      if (const std::optional<std::int64_t> integer = exact_integer(number)) return {*integer};
    }
    throw UserError(fmt::format("the array holds {}, which is not of type {}", number, type.to_string()));
  }

  int float_bits_;
  NpyHeader header_;
  std::string_view items_;
  std::vector<std::size_t> strides_;  // In bytes.
};

// The first tensor at each depth sets the sizes of its axes.
void measure(const Value& value, std::size_t axis, std::vector<std::int64_t>& shape) {
  const auto* tensor = std::get_if<value::Tensor>(&value.form);
  if (tensor == nullptr) return;
  if (axis == shape.size()) shape.insert(shape.end(), tensor->sizes.begin(), tensor->sizes.end());
  if (!std::ranges::equal(tensor->sizes, std::span(shape).subspan(axis, tensor->sizes.size()))) {
    throw UserError("a ragged tensor does not fit in a NumPy file; use JSON");
  }
  for (const Value& element : tensor->elements) measure(element, axis + tensor->sizes.size(), shape);
}

void append_items(std::string& bytes, const Value& value, int float_bits) {
  if (const auto* x = std::get_if<double>(&value.form)) append_float(bytes, *x, float_bits);
  if (const auto* n = std::get_if<std::int64_t>(&value.form)) append_bytes(bytes, *n);
  if (const auto* b = std::get_if<bool>(&value.form)) append_bytes<std::uint8_t>(bytes, *b);
  if (const auto* tensor = std::get_if<value::Tensor>(&value.form)) {
    for (const Value& element : tensor->elements) append_items(bytes, element, float_bits);
  }
}

std::string write_array(const Value& value, Type leaf, int float_bits) {
  const Layout layout = layout_of(leaf);
  NpyHeader header{NpyHeader::Kind::kFloat, static_cast<std::size_t>(float_bits / 8)};
  if (layout.item.is(Kind::kInteger)) header = {NpyHeader::Kind::kSigned, 8};
  if (layout.item.is(Kind::kBool)) header = {NpyHeader::Kind::kBool, 1};
  measure(value, 0, header.shape);
  header.shape.resize(layout.axes);
  std::string bytes = header.write();
  append_items(bytes, value, float_bits);
  return bytes;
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

}  // namespace

Value from_npy(std::string_view bytes, Type type, int float_bits) {
  std::vector<Value> leaves;
  leaves.push_back(ArrayReader(bytes, float_bits).read(only_leaf(type).type));
  return assemble(type, std::move(leaves));
}

std::string to_npy(const Value& value, Type type, int float_bits) {
  const Leaf leaf = only_leaf(type);
  return write_array(extract(value, leaf), leaf.type, float_bits);
}

Value from_npz(std::string_view bytes, Type type, int float_bits) {
  std::vector<ZipMember> members = unzip(bytes);
  const std::vector<Leaf> leaves = leaves_of(type);
  if (members.size() != leaves.size()) {
    throw UserError(
        fmt::format("{} needs {} arrays, but the file holds {}", type.to_string(), leaves.size(), members.size()));
  }
  put_in_order(members);
  std::vector<Value> values;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    try {
      values.push_back(ArrayReader(members[i].contents, float_bits).read(leaves[i].type));
    } catch (const UserError& error) {
      throw UserError(fmt::format("in `{}`: {}", members[i].name, error.what()));
    }
  }
  return assemble(type, std::move(values));
}

std::string to_npz(const Value& value, Type type, int float_bits) {
  std::vector<ZipMember> members;
  for (const Leaf& leaf : leaves_of(type)) {
    members.push_back(
        {fmt::format("arr_{}.npy", members.size()), write_array(extract(value, leaf), leaf.type, float_bits)});
  }
  return zip(members);
}

}  // namespace ksc::driver
